//! The ways in which a copy may not have been what it claims to be, short of a proof that it was not.

use std::fmt;

use super::Refusal;
use crate::error::wording::some_of;
use crate::workspace::TreePath;

pub(crate) const LOAD_FROM_THE_COPY: &str = "make the command load code from its own folder, as with `PYTHONPATH=$PWD/src`, and not by the checkout's path";
pub(crate) const ALLOW_PROGRAMS: &str = "copies are made in TMPDIR, which is mounted noexec; set TMPDIR to a folder where programs may run";

/// No failure in a copy with a caveat may excuse one on the head.
#[derive(Debug)]
pub(crate) enum Caveat {
    /// The output names the head's version of these files, although the copy's was read too.
    HeadWasOpened(Vec<TreePath>),
    /// Nothing kept the head's files from being read, and the trial never read these in the copy.
    Unwatched(Vec<TreePath>),
    /// A test failed while the head's files could not be read, and this may have led it to them.
    LeadsToTheHead(String),
    /// Ignored files that were built after these `sources` changed stood in for them.
    HeadsBuild {
        products: Vec<TreePath>,
        sources: Vec<TreePath>,
    },
    /// These manifests name other dependencies than the head's, which the copy ran with.
    HeadsDependencies(Vec<TreePath>),
    LacksSubmodules(Vec<TreePath>),
    /// The trial read these as git stores them, since a filter such as Git LFS could not give their content.
    Unfiltered(Vec<TreePath>),
    Refused(Refusal),
    ProgramsForbidden,
}

impl Caveat {
    /// Whether it would make the copy act as the head does. The others would make it fail.
    pub(crate) fn may_hide_the_change(&self) -> bool {
        match self {
            Self::HeadWasOpened(_) | Self::HeadsBuild { .. } | Self::HeadsDependencies(_) => true,
            Self::Unwatched(_)
            | Self::LeadsToTheHead(_)
            | Self::LacksSubmodules(_)
            | Self::Unfiltered(_)
            | Self::Refused(_)
            | Self::ProgramsForbidden => false,
        }
    }

    /// Whether the copy lacked something that a copy of the head has, so that no control can show it.
    pub(crate) fn is_a_gap(&self) -> bool {
        matches!(self, Self::LacksSubmodules(_) | Self::Unfiltered(_))
    }

    pub(crate) fn remedy(&self) -> String {
        let remedy = match self {
            Self::HeadWasOpened(_) | Self::Unwatched(_) | Self::LeadsToTheHead(_) => {
                LOAD_FROM_THE_COPY
            }
            Self::HeadsBuild { .. } => {
                "build them in the copy with `[scratch] setup`; list data that no build writes in `[scratch] copy`"
            }
            Self::HeadsDependencies(_) => {
                "give `[scratch] install` a command that installs them in the copy, and let it reach the network"
            }
            Self::LacksSubmodules(_) => {
                "check the submodule out again with `[scratch] setup`, or have the change reviewed"
            }
            Self::Unfiltered(_) => {
                "fetch the base's objects first, as with `git lfs fetch origin BASE`"
            }
            Self::Refused(refusal) => return refusal.remedy(),
            Self::ProgramsForbidden => ALLOW_PROGRAMS,
        };
        remedy.to_owned()
    }
}

impl fmt::Display for Caveat {
    /// What to say after the name of the run.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::HeadWasOpened(files) => {
                write!(f, "may have read the checkout's {}", some_of(files))
            }
            Self::Unwatched(files) => write!(
                f,
                "never read its own {}, and nothing here could keep it from reading the checkout's",
                some_of(files)
            ),
            Self::LeadsToTheHead(way) => {
                write!(
                    f,
                    "may have failed for asking for the checkout's files, to which {way} leads"
                )
            }
            Self::HeadsBuild { products, sources } => write!(
                f,
                "used the checkout's build ({}), and never read its own {}",
                some_of(products),
                some_of(sources)
            ),
            Self::LacksSubmodules(paths) => {
                write!(f, "lacked the removed submodule {}", some_of(paths))
            }
            Self::HeadsDependencies(manifests) => {
                write!(
                    f,
                    "ran with the checkout's dependencies, not those of its own {}",
                    some_of(manifests)
                )
            }
            Self::Unfiltered(files) => {
                write!(
                    f,
                    "lacked the content of {}, which git's filter could not get",
                    some_of(files)
                )
            }
            Self::Refused(refusal) => refusal.fmt(f),
            Self::ProgramsForbidden => {
                f.write_str("could not start a program in TMPDIR, which is mounted noexec")
            }
        }
    }
}
