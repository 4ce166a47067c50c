use forgeyard_domain::{reader::Dimension, spend::Amount};

use super::*;
use crate::{journal::tests::chain, store::tests::fresh};

fn tokens(input_tokens: i64) -> Usage {
    Usage { input_tokens, ..Usage::default() }
}

fn time(text: &str) -> Timestamp {
    format!("2027-{text}Z").parse().unwrap()
}

fn hundred_a_month() -> [SpendLimit; 1] {
    [SpendLimit { policy: "system/p".into(), period: Period::Month, most: Amount::Tokens(100) }]
}

fn tab(task: &str) -> Tab {
    let (task, labels) = (task.to_owned(), [("team".to_owned(), "pay".to_owned())].into());
    let (provider, model) = ("p".into(), "m".into());
    Tab::new(chain(), Call { started: Timestamp::MIN, task_uid: task.clone(), task, step: 1, provider, model, labels })
}

async fn reserve(ledger: &Ledger, task: &str, most: i64, at: &str) -> Result<Tab, Reason> {
    let mut tab = tab(task);
    let reserved = ledger.reserve(&mut tab, tokens(most), (&hundred_a_month(), &[]), time(at)).await;
    reserved.map(|()| tab).map_err(|problem| problem.reason)
}

async fn settle(ledger: &Ledger, tab: Tab, used: i64, at: &str) -> usize {
    ledger.settle(tab, tokens(used), &hundred_a_month(), time(at)).await.unwrap().len()
}

const NOON: &str = "03-31T12:00:00";

#[tokio::test]
async fn a_call_waits_for_reservations_and_is_refused_by_what_is_settled() {
    let (_root, store) = fresh().await;
    let ledger = Ledger::new(store);
    let first = reserve(&ledger, "a", 60, NOON).await.unwrap();
    assert_eq!(reserve(&ledger, "b", 60, NOON).await.err(), Some(Reason::Queued));
    assert_eq!(settle(&ledger, first, 40, NOON).await, 0);
    let second = reserve(&ledger, "b", 60, NOON).await.unwrap();
    assert_eq!(settle(&ledger, second, 40, NOON).await, 1);
    assert_eq!(reserve(&ledger, "c", 21, NOON).await.err(), Some(Reason::SpendLimitReached));
    let last = reserve(&ledger, "c", 20, NOON).await.unwrap();
    assert_eq!(settle(&ledger, last, 20, NOON).await, 0, "one warning is enough");
    assert!(reserve(&ledger, "d", 100, "04-01T00:00:00").await.is_ok());
}

#[tokio::test]
async fn a_restart_keeps_the_total_and_charges_what_was_in_flight() {
    let (_root, store) = fresh().await;
    reserve(&Ledger::new(store.clone()), "a", 60, "03-01T00:00:00").await.unwrap();
    assert_eq!(reserve(&Ledger::new(store), "b", 41, NOON).await.err(), Some(Reason::SpendLimitReached));
}

#[tokio::test]
async fn a_limit_counts_what_was_spent_before_it_was_set() {
    let (_root, store) = fresh().await;
    let ledger = Ledger::new(store);
    let mut unlimited = tab("a");
    ledger.reserve(&mut unlimited, tokens(500), (&[], &[]), time(NOON)).await.unwrap();
    ledger.settle(unlimited, tokens(90), &[], time(NOON)).await.unwrap();
    assert_eq!(reserve(&ledger, "b", 11, NOON).await.err(), Some(Reason::SpendLimitReached));
}

#[tokio::test]
async fn a_repair_must_fit_too() {
    let (_root, store) = fresh().await;
    let (ledger, limits) = (Ledger::new(store), hundred_a_month());
    let mut tab = reserve(&ledger, "a", 60, NOON).await.unwrap();
    assert!(ledger.reserve(&mut tab, tokens(101), (&limits, &[]), time(NOON)).await.is_err());
    assert!(ledger.reserve(&mut tab, tokens(100), (&limits, &[]), time(NOON)).await.is_ok());
}

#[tokio::test]
async fn a_store_that_would_forget_keeps_no_limit() {
    let (_root, mut store) = fresh().await;
    store.is_temporary = true;
    assert_eq!(reserve(&Ledger::new(store), "a", 1, NOON).await.err(), Some(Reason::SpendLimitReached));
}

#[tokio::test]
async fn a_call_counts_in_the_month_that_it_began() {
    let (_root, store) = fresh().await;
    let ledger = Ledger::new(store);
    reserve(&ledger, "crashed", 30, NOON).await.unwrap();
    let late = reserve(&ledger, "late", 60, "03-31T23:59:59").await.unwrap();
    settle(&ledger, late, 7, "04-01T00:00:09").await;
    let by = [Dimension::Label("team".into())];
    let report = async |day: &str| ledger.report(&[chain()], day.parse().unwrap(), &by).await.unwrap();
    let march = report("2027-03-15").await.remove(0);
    let totals = march.totals;
    assert_eq!((&*march.by["label:team"], totals.calls, totals.unsettled, totals.usage), ("pay", 2, 1, tokens(37)));
    assert!(report("2027-04-01").await.is_empty());
}
