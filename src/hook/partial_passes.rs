//! The files from before the stops that ran only related tests.
//!
//! Such a stop moves the baseline, and may have missed a break. So a failure that the baseline
//! has too is old only if these files have it as well.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::baseline::{Baseline, BaselineFiles};
use super::session::SessionFolder;
use crate::error::Result;
use crate::plan::NodeId;
use crate::store::Blobs;

const BLOBS: &str = "before-partial";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct PartialPasses {
    pub(super) since: BaselineFiles,
    /// The nodes that have not run whole since.
    pub(super) nodes: BTreeSet<NodeId>,
}

impl PartialPasses {
    pub(super) fn blobs(session: &SessionFolder) -> Blobs {
        Blobs::new(session.path().join(BLOBS))
    }

    /// Those of the baseline that follows `baseline`, at a stop that ran these nodes in `part` and `whole`.
    pub(super) fn after(
        baseline: &Baseline,
        part: BTreeSet<NodeId>,
        whole: &BTreeSet<NodeId>,
        session: &SessionFolder,
    ) -> Result<Option<Self>> {
        if let Some(Self { since, nodes }) = &baseline.partial_passes
            && !nodes.is_subset(whole)
        {
            return Ok(Some(Self { since: since.clone(), nodes: &(nodes - whole) | &part }));
        }
        if part.is_empty() {
            return Ok(None);
        }
        let mut blobs = Self::blobs(session);
        blobs.put_all(&session.blobs())?;
        blobs.sweep();
        Ok(Some(Self { since: baseline.files(), nodes: part }))
    }
}
