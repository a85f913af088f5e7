//! Every flag of the viewer that the manual shows. tests/viewer tests what they do.

use std::fs;

use crate::{fixtures, viewer};

/// Every command takes these. Each picks at least one record of calls.gplog.
const FILTERS: [&str; 6] = [
    "--level info --site sample_dumps.rs --launch 0-4,7 --block 0 --thread 0..4",
    "--level trace --site sample_dumps.rs:1-999,!other.rs --block *,0 --thread 0-3",
    "--launch levels --block 0,0 --thread 0 --text warn",
    "--focus global=0 --launch 1.. --text Warn -i",
    "--warp 0 --lane 0..4 --where lane==0",
    "--focus lane=0 --where warp<1",
];

const COMMANDS: [&str; 4] = ["show a", "stats a", "diff a b", "export a"];

const OPTIONS: [&str; 23] = [
    "show a b --order thread --prefix --fold --color always --raw",
    "show a --order arrival --follow --color never",
    "show a --color auto",
    "show kernels --kernel step#1 --kernel step#0..1 --disp long",
    "stats a b --order thread --json",
    "stats kernels --by-launch",
    "stats kernels --by-launch --json",
    "diff a b --strict-order",
    "export a --disp long",
    "diff a b --tolerance 1e-6 --abs 0.5 --rel 0.001% --ulps 2",
    "export a b --order thread --format jsonl",
    "export a --format csv --raw",
    "export a --output all.jsonl",
    "export a -o all.csv",
    "export a -o all.csv --force",
    "export a -o all.parquet",
    "export a -o table --format parquet",
    "export a --format npy -o npy",
    "export a --format mat -o mat",
    "export a --format png -o png",
    "export a --name x -o x.npy",
    "export a --name x -o x.mat",
    "export a --name x -o x.png",
];

#[test]
fn every_released_command_line_still_works() {
    let folder = tempfile::tempdir().unwrap();
    for (name, dump) in [
        ("a", "e1feae0/calls.gplog"),
        ("b", "e1feae0/calls.gplog"),
        ("kernels", "second-release/kernels.gplog"),
    ] {
        fs::copy(fixtures().join(dump), folder.path().join(name)).unwrap();
    }
    let filtered = COMMANDS
        .iter()
        .flat_map(|command| FILTERS.map(|filters| format!("{command} {filters}")));
    for line in filtered.chain(OPTIONS.map(String::from)) {
        let output = viewer(folder.path()).args(line.split(' ')).output();
        let output = output.unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        // The dump has a view that is out of bounds, so `diff` does its work but can't say "the same".
        let is_unsure = stderr.starts_with("gprint: no difference was found");
        assert!(
            output.status.success() || is_unsure,
            "gprint {line}: {stderr}"
        );
    }
}
