//! What a command costs in time and memory.
//!
//! The kernel reports one peak memory for all the children that a process has had. So each run
//! gets a fresh copy of this program as its parent, which reports on its only child.

use std::process::{Command, ExitCode, Stdio};
use std::time::Instant;

use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;
use serde::{Deserialize, Serialize};

use crate::figure::Figure;

const SERVE: &str = "--cost-of";
const BYTES_PER_RSS_UNIT: f64 = if cfg!(target_os = "macos") { 1.0 } else { 1024.0 };

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Cost {
    pub wall_ms: f64,
    /// User and system time, which other load on the machine disturbs less than wall time.
    pub cpu_ms: f64,
    pub peak_mb: f64,
    /// To a disk. Files in memory, as on tmpfs, do not count.
    pub written_mb: f64,
}

/// The median cost of each command line, which must exit 0. They take turns, so that a change
/// of load falls on all alike. A first round warms the caches and is not counted.
pub fn compare<const N: usize>(rounds: usize, commands: [&[String]; N]) -> [Cost; N] {
    let runs: Vec<[Cost; N]> = (0..=rounds).map(|_| commands.map(once)).collect();
    medians(&runs[1..])
}

pub fn medians<const N: usize>(runs: &[[Cost; N]]) -> [Cost; N] {
    std::array::from_fn(|index| {
        let median = |part: fn(Cost) -> f64| {
            let mut values: Vec<f64> = runs.iter().map(|round| part(round[index])).collect();
            values.sort_by(f64::total_cmp);
            values[values.len() / 2]
        };
        Cost {
            wall_ms: median(|cost| cost.wall_ms),
            cpu_ms: median(|cost| cost.cpu_ms),
            peak_mb: median(|cost| cost.peak_mb),
            written_mb: median(|cost| cost.written_mb),
        }
    })
}

/// The time of some work, and of ten times that work over it.
pub fn tenfold(work: &str, [few, many]: &[Vec<String>; 2]) -> [Figure; 2] {
    let [few, many] = compare(5, [few, many]);
    [
        Figure::new(work, few.wall_ms, "ms"),
        Figure::new("ten times that, over it", many.wall_ms / few.wall_ms, "x").at_most(12.0),
    ]
}

/// The cost of one run of a command line, which must exit 0.
pub fn once(command: &[String]) -> Cost {
    let mut parent = Command::new(std::env::current_exe().unwrap());
    let output = parent.arg(SERVE).args(command).output().unwrap();
    assert!(output.status.success(), "{}: {}", command[0], String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

/// Plays the parent of one run, if the arguments ask for that.
pub fn serve(arguments: &[String]) -> Option<ExitCode> {
    let [flag, program, arguments @ ..] = arguments else { return None };
    if flag != SERVE {
        return None;
    }
    let start = Instant::now();
    let status = Command::new(program).args(arguments).stdout(Stdio::null()).status().unwrap();
    let wall_ms = start.elapsed().as_secs_f64() * 1e3;
    let usage = getrusage(UsageWho::RUSAGE_CHILDREN).unwrap();
    let cost = Cost {
        wall_ms,
        cpu_ms: (usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e3,
        peak_mb: usage.max_rss() as f64 * BYTES_PER_RSS_UNIT / 1e6,
        written_mb: usage.block_writes() as f64 * 512.0 / 1e6,
    };
    println!("{}", serde_json::to_string(&cost).unwrap());
    Some(if status.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
