//! Measures the release binary against the figures that the manual states.
//!
//! `cargo bench --bench bench` takes every measurement; `cargo bench --bench bench -- trace` takes
//! those whose name holds that word. It fails if a figure is past its limit.

#![allow(clippy::unwrap_used, clippy::print_stdout, reason = "it prints figures or panics")]

mod change;
mod copies;
mod cost;
mod evidence;
mod figure;
mod gate;
mod project;
mod related;
mod review;
mod shards;
mod trace;
mod tree;

use std::path::Path;
use std::process::ExitCode;

use figure::Figure;

const BINARY: &str = env!("CARGO_BIN_EXE_proofgate");

/// Is given an empty folder of its own.
type Measurement = fn(&Path) -> Vec<Figure>;

const MEASUREMENTS: &[(&str, Measurement)] = &[
    ("gate-peers", gate::beside_peers),
    ("gate-flood", gate::flood_memory),
    ("gate-scaling", gate::scaling),
    ("change-code", change::of_code_alone),
    ("change-fix", copies::fix_with_its_test),
    ("change-stop", copies::stop_with_a_rewritten_test),
    ("change-shards", shards::longest_of_four),
    ("change-related", related::stops),
    ("review-syntax", review::syntax),
    ("review-memory", review::memory),
    ("review-moves", review::moves),
    ("review-alterations", review::alterations),
    ("change-probe", change::probed_function),
    ("tree", tree::large_tree),
    ("evidence-scaling", evidence::scaling),
    ("trace-capture", trace::capture_time),
    ("trace-memory", trace::transcript_memory),
    ("trace-scaling", trace::transcript_scaling),
];

fn main() -> ExitCode {
    let mut words: Vec<String> = std::env::args().skip(1).collect();
    if let Some(exit) = cost::serve(&words) {
        return exit;
    }
    // Cargo adds `--bench`.
    words.retain(|word| !word.starts_with('-'));
    let is_named = |name: &str| words.is_empty() || words.iter().any(|word| name.contains(word));
    let chosen: Vec<_> = MEASUREMENTS.iter().filter(|(name, _)| is_named(name)).collect();
    if chosen.is_empty() {
        let names: Vec<&str> = MEASUREMENTS.iter().map(|(name, _)| *name).collect();
        println!("no such measurement; there are {}", names.join(", "));
        return ExitCode::from(2);
    }
    let mut exit = ExitCode::SUCCESS;
    for (name, measure) in chosen {
        println!("{name}");
        let folder = tempfile::tempdir().unwrap();
        for figure in measure(&folder.path().canonicalize().unwrap()) {
            println!("  {figure}");
            if figure.is_past_limit() {
                exit = ExitCode::FAILURE;
            }
        }
        // A measurement may have gone into the folder.
        std::env::set_current_dir(std::env::temp_dir()).unwrap();
    }
    exit
}
