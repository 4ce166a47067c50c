//! A job's `strategy`. Tekton's `include` follows other rules and it has no `exclude`, so both are worked out here.

use forgeyard_workflows::yaml::{Entry, Node, Place, Value};
use regex::regex;

use crate::{
    ledger::{Need, OWN_COPY},
    plan::{Job, MAX_COMBINATIONS, Plan, Variables, combinations, literal, param_name},
};

pub(super) fn read(node: &Node, job: &mut Job, plan: &mut Plan) {
    for Entry { key, place, value } in plan.ledger.block(node, "strategy").entries() {
        match &**key {
            "fail-fast" if value.text() == Some("false") => plan.ledger.exact(*place),
            "fail-fast" => plan.ledger.lost(*place, Need::Other, "Tekton lets the other combinations finish."),
            "max-parallel" => plan.ledger.lost(*place, Need::Control, "Tekton starts all combinations at once."),
            "matrix" => match expanded(value, plan) {
                Some(all) => {
                    job.matrix = all;
                    plan.ledger.near(*place, OWN_COPY);
                }
                None => {
                    let note = format!("Only a fixed matrix of up to {MAX_COMBINATIONS} combinations is carried over.");
                    job.steps.push(plan.stop(*place, "the matrix", &note));
                }
            },
            _ => {}
        }
    }
}

fn expanded(matrix: &Node, plan: &mut Plan) -> Option<Vec<Variables>> {
    let (mut axes, mut included, mut excluded) = (Vec::new(), Vec::new(), Vec::new());
    for Entry { key, place, value } in matrix.entries() {
        let Value::List(items) = &value.value else { return None };
        let is_axis = !matches!(&**key, "include" | "exclude");
        let name = if is_axis { format!("matrix-{key}") } else { "matrix".to_owned() };
        let values = items.iter().map(|item| flat(&name, item, plan)).collect::<Option<Vec<_>>>()?;
        rate(*place, items, plan);
        match &**key {
            "include" => included = values,
            "exclude" => excluded = values,
            _ => axes.push(values),
        }
    }
    let mut all = if axes.is_empty() { Vec::new() } else { combinations(&axes)? };
    all.retain(|it| !excluded.iter().any(|out| out.0.iter().all(|(name, value)| it.get(name) == Some(value))));
    let originals = all.clone();
    for more in included {
        let agrees =
            |original: &Variables| more.0.iter().all(|(name, value)| original.get(name).is_none_or(|it| it == value));
        for (combination, _) in all.iter_mut().zip(&originals).filter(|(_, original)| agrees(original)) {
            *combination = combination.with(&more);
        }
        if !originals.iter().any(agrees) {
            all.push(more);
        }
    }
    Some(all).filter(|all| (1..=MAX_COMBINATIONS).contains(&all.len()))
}

/// The YAML reader does not say whether a value was quoted.
fn rate(place: Place, values: &[Node], plan: &mut Plan) {
    match values.iter().filter_map(Node::text).find(|it| regex!(r"^\d+\.\d*0$").is_match(it)) {
        Some(value) => {
            plan.ledger.near(place, &format!("{value} stays as written. Unquoted, GitHub drops its last 0."))
        }
        None => plan.ledger.exact(place),
    }
}

/// A map becomes a param for each of its keys.
fn flat(name: &str, node: &Node, plan: &mut Plan) -> Option<Variables> {
    match &node.value {
        Value::Map(entries) => entries.iter().try_fold(Variables::default(), |all, entry| {
            rate(entry.place, entry.value.items(), plan);
            Some(all.with(&flat(&format!("{name}-{}", entry.key), &entry.value, plan)?))
        }),
        Value::List(_) => None,
        _ => {
            let text = Some(node.text().unwrap_or_default()).filter(|it| !it.contains("${{"))?;
            Some(Variables(vec![(param_name(name), literal(text))]))
        }
    }
}
