//! Keeps the targets working between runs of the fuzzer. With FORGEYARD_FUZZ_CORPUS set, it writes their seeds there.

use std::{env, fs, path::Path};

use forgeyard_fuzz::{answer, log, patch, stored, study};

type Target = fn(&[u8]);

#[test]
fn every_target_takes_its_seeds() {
    let targets: [(_, Target, _); _] = [
        ("answer", answer::run, answer::seeds()),
        ("log", log::run, log::seeds()),
        ("patch", patch::run, patch::seeds()),
        ("stored", stored::run, stored::seeds()),
        ("study", study::run, study::seeds()),
    ];
    for (name, run, seeds) in targets {
        assert!(!seeds.is_empty(), "{name}");
        for (number, seed) in seeds.iter().enumerate() {
            run(seed);
            if let Some(corpus) = env::var_os("FORGEYARD_FUZZ_CORPUS") {
                let folder = Path::new(&corpus).join(name);
                fs::create_dir_all(&folder).unwrap();
                fs::write(folder.join(format!("seed-{number}")), seed).unwrap();
            }
        }
    }
}
