//! `run`: its overhead beside other gates, its memory, and how it scales.

use std::path::Path;

use crate::cost;
use crate::figure::Figure;
use crate::project::{commit, peer, proofgate, trivial_plan, words};

/// The peers get the same commands, with the negative turned round so that it succeeds.
const COMMANDS: [&str; 2] = ["test -f a && echo ok", "test ! -f b"];

pub fn beside_peers(folder: &Path) -> Vec<Figure> {
    let figures = [50, 1].into_iter().flat_map(|nodes| {
        let commands = || COMMANDS.into_iter().cycle().take(2 * nodes).enumerate();
        let lefthook: String =
            commands().map(|(index, run)| format!("    c{index}:\n      run: {run}\n")).collect();
        let prek = commands().map(|(index, run)| {
            format!("  - {{id: c{index}, name: c, entry: sh -c '{run}', language: system, pass_filenames: false}}\n")
        });
        let root = commit(
            &folder.join(nodes.to_string()),
            &[
                ("proofgate.toml", &trivial_plan(nodes)),
                ("lefthook.yml", &format!("no_auto_install: true\ncheck:\n  commands:\n{lefthook}")),
                (".pre-commit-config.yaml", &format!("repos:\n- repo: local\n  hooks:\n{}", prek.collect::<String>())),
            ],
        );
        std::env::set_current_dir(&root).unwrap();
        let [own, lefthook, prek] = cost::compare(
            41,
            [
                &proofgate(&root, "run"),
                &words(peer("lefthook"), "run check"),
                &words(peer("prek"), "run --all-files"),
            ],
        );
        let what = |part| format!("{} commands: {part}", 2 * nodes);
        // With many commands, both tools spend nearly all their time in starting the shells.
        let limit = lefthook.wall_ms * if nodes > 1 { 1.05 } else { 1.0 };
        [
            Figure::new(what("proofgate, with its receipt"), own.wall_ms, "ms").at_most(limit),
            Figure::new(what("lefthook"), lefthook.wall_ms, "ms"),
            Figure::new(what("prek"), prek.wall_ms, "ms"),
        ]
    });
    figures.collect()
}

/// A node whose passing tests print `bytes` bytes of `source`, which holds `results` of them.
fn flood(root: &Path, bytes: u64, source: &str, results: u64) -> Vec<String> {
    let plan = format!(
        "[node.flood]\nevidence = 'It is loud'\noutput_limit = '2GB'\ntests = true\n\
         positive = 'echo 1..{} && {source} | head -c {bytes} && echo && echo ok'\n",
        results + 1
    );
    proofgate(&commit(root, &[("proofgate.toml", &plan)]), "run")
}

const LINES: &str = "yes a line of ordinary output, about as long as a test prints it";

pub fn flood_memory(folder: &Path) -> Vec<Figure> {
    const BYTES: u64 = 1_000_000_000;
    let shapes = [
        ("lines", LINES, 0),
        ("one line", "cat /dev/zero", 0),
        ("test results", "yes ok - a test on a line of forty bytes...", BYTES / 40),
    ];
    let figures = shapes.map(|(shape, source, results)| {
        let cost =
            cost::once(&flood(&folder.join(shape.replace(' ', "-")), BYTES, source, results));
        [
            Figure::new(format!("1 GB in {shape}: peak memory"), cost.peak_mb, "MB").at_most(32.0),
            Figure::new(format!("1 GB in {shape}: time"), cost.wall_ms, "ms"),
        ]
    });
    figures.into_iter().flatten().collect()
}

pub fn scaling(folder: &Path) -> Vec<Figure> {
    let nodes = [500, 5000].map(|count: usize| {
        let plan = trivial_plan(count);
        proofgate(&commit(&folder.join(count.to_string()), &[("proofgate.toml", &plan)]), "run")
    });
    let output = [20_000_000, 200_000_000]
        .map(|bytes: u64| flood(&folder.join(bytes.to_string()), bytes, LINES, 0));
    [cost::tenfold("500 nodes", &nodes), cost::tenfold("20 MB of output", &output)].concat()
}
