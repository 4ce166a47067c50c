//! An answer from a pod that has to start, against one from a pod that is there. All parts run as the chart's pods.

use forgeyard_rig::{Tenant, outcomes, pods_of, smoke_test_provider, until};
use serde_json::{Value, json};

use crate::{
    load::log,
    meters::{median, rounded, seconds},
};

const ROUNDS: usize = 3;

pub(crate) fn measure() -> Value {
    let (cold, warm): (Vec<_>, Vec<_>) = (0..ROUNDS).map(|_| round()).unzip();
    let (cold, warm) = (median(cold), median(warm));
    json!({"pods": {"coldSeconds": rounded(cold), "warmSeconds": rounded(warm), "coldRatio": rounded(cold / warm)}})
}

fn round() -> (f64, f64) {
    let tenant = Tenant::new();
    let provider = tenant.provider("gpu", smoke_test_provider(json!({})));
    tenant.route(&[&provider]);
    let [cold, warm] = [1, 2].map(|number| {
        tenant.log(&log(number));
        seconds(|| assert_eq!(outcomes(&tenant.ask(&format!("task-{number}"), json!({}))), ["Succeeded"]))
    });
    drop(tenant);
    until(|| pods_of(&provider), Vec::is_empty);
    (cold, warm)
}
