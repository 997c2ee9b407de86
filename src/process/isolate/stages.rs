//! The two processes that set an isolated command's namespaces up.
//!
//! The keeper makes the namespaces and starts init, the first process in them. Init mounts /proc
//! and then enters a user namespace that owns none of the others, so that not even root can undo
//! a mount from there. Only the keeper, who stays outside it, can map its ids.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, ExitCode};

use nix::sys::signal::Signal;

use super::KEEPER;
use crate::os::{self, During};
use crate::process::protocol::{Channel, Order, SupervisorReply};
use crate::process::sweep::Swept;
use crate::process::{Ending, supervisor};

const INIT: &str = "__init";
/// Each side says this when its part is done. Init says anything else to tell why it failed.
const READY: &str = "\n";

pub(in crate::process) fn serve(role: &OsStr) -> Option<ExitCode> {
    // Like a supervisor, neither has anyone to tell once the lifeline is gone.
    let _ended = match role.to_str()? {
        KEEPER => keep(),
        INIT => init(),
        _ => return None,
    };
    Some(ExitCode::FAILURE)
}

fn keep() -> io::Result<()> {
    let mut init = None;
    if let Err(error) = set_up(&mut init) {
        let mut lifeline = Channel::new(io::stdin().as_fd().try_clone_to_owned()?);
        lifeline.reply(&SupervisorReply::Ended(Ending::IsolationMissing { error }))?;
        lifeline.reply(&SupervisorReply::Swept(Swept::default()))?;
        // proofgate takes an exit before it has said to quit for a loss.
        loop {
            match lifeline.take_order() {
                Some(Order::Quit) => break,
                Some(_) => {}
                None => lifeline.receive()?,
            }
        }
    }
    init.map_or(Ok(()), |mut init| init.wait().map(drop))
}

fn set_up(init: &mut Option<Child>) -> Result<(), String> {
    // Away from Ctrl-C and from a KILL to proofgate's group, init gets to sweep in order.
    nix::unistd::setsid().during("start a session")?;
    let ids = os::isolate(std::env::args_os().skip(2).map(PathBuf::from))?;

    let mut start = || {
        let (ours, theirs) = UnixStream::pair()?;
        let ours = File::from(OwnedFd::from(ours));
        let mut command = Command::new(os::own_executable()?);
        *init = Some(command.arg0("proofgate").arg(INIT).stdout(OwnedFd::from(theirs)).spawn()?);
        drop(command);
        io::Result::Ok((hear(&ours)?, ours))
    };
    match start().during("start the namespaces' first process")? {
        (said, mut init) if said == READY => {
            ids.give_to_init()?;
            init.write_all(READY.as_bytes()).during("release the namespaces' first process")
        }
        (said, _) if said.is_empty() => Err("the namespaces' first process died".to_owned()),
        (said, _) => Err(said),
    }
}

fn init() -> io::Result<()> {
    let mut keeper = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    if let Err(error) = os::seal_namespaces() {
        return keeper.write_all(error.as_bytes());
    }
    keeper.write_all(READY.as_bytes())?;
    if hear(&keeper)? != READY {
        return Ok(());
    }
    // With process 1 the kernel ends all the others, so to kill the keeper is to sweep.
    supervisor::take_orders(Signal::SIGKILL)
}

fn hear(socket: &File) -> io::Result<String> {
    let mut line = String::new();
    BufReader::new(socket).read_line(&mut line)?;
    Ok(line)
}
