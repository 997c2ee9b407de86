//! A plan's file, read once and parsed only when that is needed.

use std::path::{Path, PathBuf};

use crate::digest::Digest;
use crate::error::{Code, Error, Problem, Result};
use crate::plan::{self, Plan};
use crate::read;

pub(super) struct PlanText {
    pub(super) path: PathBuf,
    pub(super) bytes: Vec<u8>,
}

impl PlanText {
    pub(super) fn read(path: Option<&Path>) -> Result<Self> {
        let missing = || Problem::new(Code::NoPlan, "there is no proofgate.toml");
        let path = path.ok_or_else(missing)?;
        let bytes = read::bytes(path, plan::MAX_BYTES)?;
        Ok(Self { path: std::path::absolute(path).map_err(Error::io("find", path))?, bytes })
    }

    pub(super) fn digest(&self) -> Digest {
        Digest::of(&self.bytes)
    }

    pub(super) fn parse(&self) -> Result<Plan> {
        Plan::parse(&self.path, &self.bytes)
    }
}
