//! What holds for any input.

use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};

use super::{masking::masked, *};

/// Stretches of the fixtures, which get deep into the readers, among what runners and terminals add.
fn logs() -> impl Strategy<Value = Vec<u8>> {
    let mut paths: Vec<_> = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/logs"))
        .unwrap()
        .map(|it| it.unwrap().path())
        .collect();
    paths.sort();
    let corpus: Vec<u8> = paths.iter().flat_map(|path| std::fs::read(path).unwrap()).collect();
    let stretch =
        (0..corpus.len(), 0..900usize).prop_map(move |(at, length)| corpus[at..corpus.len().min(at + length)].to_vec());
    let odd = "\n|\n\n|\r|é|漢|\x1b[|\x1b]|^[[0m|\t|:|2026-04-23T09:06:21Z |01O+|\n##[group]Run a\n|\n##[endgroup]\n|\n##[error]|\
               \n##[error]Process completed with exit code 1.\n|\n$ a\n|\nThe command \"a\" exited with 1.\n|\nFinished: FAILURE\n|\
               \nPost job cleanup.\n|\nj\ts\t2026-04-23T09:06:21Z |<testcase name=\"a\">|<failure>|</failure>|</testcase>|&#|<![CDATA[";
    let odd = select(odd.split('|').collect::<Vec<_>>()).prop_map(|text| text.as_bytes().to_vec());
    let pieces = vec(prop_oneof![3 => stretch, 6 => odd, 1 => vec(any::<u8>(), 1..4)], 0..24);
    (select(vec!["", "", "", "<testsuite>"]), pieces)
        .prop_map(|(start, pieces)| [start.as_bytes(), &pieces.concat()].concat())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn chunks_fit_the_budget_and_lie_within_the_input(log in logs(), max_bytes in prop_oneof![1..40usize, 40..9000usize]) {
        if let Ok(bundle) = within(max_bytes, [input(&*log)]) {
            prop_assert!(shown(&bundle).len() <= max_bytes);
            for chunk in &bundle.chunks {
                prop_assert_eq!(chunk.text.split('\n').count() as i64, chunk.lines());
                prop_assert!(chunk.first_line >= 1 && chunk.last_line <= bundle.lines_total);
            }
            prop_assert!(bundle.findings.iter().flat_map(|finding| &finding.chunks).all(|chunk| *chunk < bundle.chunks.len()));
        }
    }

    #[test]
    fn masking_keeps_the_lines_and_leaves_nothing_for_a_second_pass(before in logs(), after in logs()) {
        let log = [b"a ", &*before, b" \n ", token().as_bytes(), b" ", &after].concat();
        if let Ok(once) = masked(&*log) {
            prop_assert!(!once.contains(&token()));
            prop_assert_eq!(once.matches('\n').count(), log.iter().filter(|byte| **byte == b'\n').count());
            prop_assert_eq!(masked(&*once).unwrap_or_else(|_| once.clone()), once);
        }
    }
}
