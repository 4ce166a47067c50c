use jiff::SignedDuration;
use serde_json::{Value, json};

use super::*;
use crate::store::tests::fresh;

pub(crate) fn chain() -> Chain {
    Chain { namespace: "ci".into(), uid: "u".into() }
}

pub(crate) fn at(second: i64) -> Timestamp {
    Timestamp::from_second(1_700_000_000 + second).unwrap()
}

pub(crate) fn tomorrow() -> Timestamp {
    Timestamp::now() + SignedDuration::from_hours(24)
}

/// Record n is written at second n.
async fn filled(store: &Store, count: i64) -> Journal<Value> {
    let journal = Journal::new(store.clone(), "j");
    for n in 1..=count {
        journal.append(&chain(), &json!({"n": n}), at(n)).await.unwrap();
    }
    journal
}

async fn read(journal: &Journal<Value>, start: Start) -> Vec<u64> {
    let mut found = Vec::new();
    let visit = |place, line: &[u8]| {
        assert_eq!(parse(line).unwrap().sequence, place);
        found.push(place);
        Ok(ControlFlow::Continue(()))
    };
    journal.scan(&chain(), start, visit).await.unwrap();
    found
}

#[tokio::test]
async fn two_writers_never_write_over_each_other() {
    let (_root, store) = fresh().await;
    let (first, second) = (filled(&store, 2).await, filled(&store, 2).await);
    assert_eq!(first.append(&chain(), &json!({}), at(0)).await.unwrap().sequence, 5);
    assert_eq!(read(&second, Start::Sequence(0)).await, [1, 2, 3, 4, 5]);
}

#[tokio::test]
async fn reading_from_a_time_skips_what_is_well_before_it() {
    let (_root, store) = fresh().await;
    let journal = filled(&store, 9).await;
    assert_eq!(read(&journal, Start::Time(at(7))).await, [6, 7, 8, 9]);
    assert_eq!(read(&journal, Start::Sequence(8)).await, [8, 9]);
}

#[tokio::test]
async fn packing_loses_nothing_wherever_it_is_cut_short() {
    for left_over in [vec![], vec![2, 3, 4, 5], vec![4, 5], vec![2, 3]] {
        let (_root, store) = fresh().await;
        let journal = filled(&store, 6).await;
        let mut kept = Vec::new();
        for path in left_over.iter().map(|sequence| journal.object(&chain(), *sequence)) {
            kept.push((store.get(&path).await.unwrap().unwrap(), path));
        }
        journal.pack(&chain(), tomorrow()).await.unwrap();
        assert_eq!(journal.segments(&chain()).await.unwrap().len(), 2);
        for (bytes, path) in kept {
            store.put(&path, bytes).await.unwrap();
        }
        let journal = filled(&store, 1).await;
        journal.pack(&chain(), tomorrow()).await.unwrap();
        assert_eq!(read(&journal, Start::Sequence(0)).await, [1, 2, 3, 4, 5, 6, 7], "{left_over:?}");
    }
}

#[tokio::test]
async fn an_object_expires_only_with_its_last_record() {
    let (_root, store) = fresh().await;
    let journal = filled(&store, 4).await;
    journal.pack(&chain(), tomorrow()).await.unwrap();
    journal.expire(&chain(), at(3)).await.unwrap();
    assert_eq!(read(&journal, Start::Sequence(0)).await, [1, 2, 3, 4]);
    journal.expire(&chain(), at(4)).await.unwrap();
    assert_eq!(read(&journal, Start::Sequence(0)).await, [4, 5], "with the record of the expiry");
}
