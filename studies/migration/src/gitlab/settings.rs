//! The keys of a job that have keys of their own.

use forgeyard_workflows::yaml::{Entry, Node, Place};
use regex::regex;

use super::{
    job::Seat,
    variables::{Scope, Unset},
};
use crate::{
    ledger::{EARLY_END, Need, OWN_COPY, SIDECAR},
    plan::{Job, MAX_COMBINATIONS, Plan, Service, Step, Variables, combinations, literal, param_name},
    tekton::is_image,
};

pub(super) fn container(place: Place, node: &Node, scope: &Scope, job: &mut Job, plan: &mut Plan) -> Option<Service> {
    let image = node
        .text()
        .or(node.text_at("name"))
        .and_then(|it| scope.value(it, Unset::Param, plan))
        .filter(|it| is_image(it));
    let Some(image) = image else {
        job.steps.push(plan.stop(place, "the image", "The draft cannot work out its image."));
        return None;
    };
    let named = node.entry("name").map_or(place, |it| it.place);
    plan.ledger.exact(place);
    if image.contains("$(") {
        plan.ledger.near(named, "Part of the image's name is a param.");
    }
    for Entry { key, place, value } in node.entries() {
        match &**key {
            "name" => plan.ledger.exact(*place),
            "entrypoint" if value.items().iter().all(|it| it.text() == Some("")) => plan.ledger.exact(*place),
            "entrypoint" => {
                plan.ledger.near(*place, "A step's script replaces its image's entrypoint. A sidecar keeps it.")
            }
            "pull_policy" | "docker" | "kubernetes" => {
                plan.ledger.lost(*place, Need::Other, "Set it in the pod's terms.")
            }
            _ => {}
        }
    }
    let name = image.rsplit('/').next().and_then(|it| it.split([':', '@']).next()).unwrap_or_default().to_owned();
    Some(Service { name, image, ..Service::default() })
}

pub(super) fn services(entry: &Entry, scope: &Scope, job: &mut Job, plan: &mut Plan) {
    plan.ledger.exact(entry.place);
    for node in entry.value.items() {
        let Some(mut service) = container(entry.place, node, scope, job, plan) else { continue };
        if service.image.contains("dind") {
            plan.ledger.lost(
                entry.place,
                Need::Docker,
                "Docker in Docker needs a privileged pod, which the draft does not ask for.",
            );
            job.steps.push(Step::stopped(entry.place, "Docker in Docker"));
            continue;
        }
        plan.ledger.check(entry.place, Need::Service, &format!("{SIDECAR} Steps do not wait for it to be ready."));
        let words =
            |key| node.get(key).map_or(&[][..], Node::items).iter().filter_map(Node::text).map(literal).collect();
        (service.command, service.args) = (words("entrypoint"), words("command"));
        service.variables = scope.with(node, plan).variables(plan);
        service.variables.0.retain(|(name, _)| scope.fixed.get(name).is_none());
        node.entry("command").into_iter().for_each(|it| plan.ledger.near(it.place, "It is the sidecar's args."));
        node.entry("alias").into_iter().for_each(|it| plan.ledger.near(it.place, SIDECAR));
        job.services.push(service);
    }
}

pub(super) fn waits_for(entry: &Entry, seat: &Seat, job: &mut Job, plan: &mut Plan) {
    plan.ledger.near(entry.place, EARLY_END);
    job.needs.clear();
    for need in entry.value.items() {
        let name = need.text().or(need.text_at("job")).unwrap_or_default();
        let is_here =
            seat.composed.jobs().any(|it| it.key == name) && need.get("project").or(need.get("pipeline")).is_none();
        if is_here {
            job.needs.push(name.to_owned());
        } else if need.text_at("optional") != Some("true") {
            job.steps.push(plan.stop(
                entry.place,
                &format!("needs {name}"),
                "It needs a job that is in none of the files.",
            ));
        }
        for Entry { key, place, .. } in need.entries() {
            match &**key {
                "job" | "optional" => plan.ledger.exact(*place),
                "artifacts" | "parallel" => {
                    plan.ledger.near(*place, "The job sees what every earlier job left in the workspace.")
                }
                _ => {}
            }
        }
    }
}

pub(super) fn retry(entry: &Entry, node: &Node, job: &mut Job, plan: &mut Plan) {
    let count = entry.value.text().or(entry.value.text_at("max")).and_then(|it| it.parse().ok()).filter(|it| *it <= 10);
    let Some(count) = count.filter(|_| node.text_at("allow_failure") != Some("true")) else {
        return plan.ledger.lost(
            entry.place,
            Need::Other,
            "Tekton takes only a count, and none for a task that may fail.",
        );
    };
    job.retries = count;
    plan.ledger.near(entry.place, "A retry finds the workspace as the failed attempt left it.");
    for Entry { key, place, .. } in entry.value.entries() {
        match &**key {
            "max" => plan.ledger.exact(*place),
            "when" | "exit_codes" => plan.ledger.lost(*place, Need::Other, "Tekton retries after any failure."),
            _ => {}
        }
    }
}

pub(super) fn artifacts(node: &Node, job: &Job, plan: &mut Plan) {
    for Entry { key, place, value } in plan.ledger.block(node, "artifacts").entries() {
        match &**key {
            "paths" | "untracked" if job.matrix.is_empty() => {
                plan.ledger.near(*place, "The files stay in the workspace, for as long as its volume lasts.")
            }
            "paths" | "untracked" => plan.ledger.lost(
                *place,
                Need::Other,
                "A combination's files end with its pod. Copy them to the workspace.",
            ),
            "reports" if value.get("dotenv").is_some() => plan.ledger.lost(
                *place,
                Need::Other,
                "Tekton shows no reports, and later jobs do not get the dotenv variables.",
            ),
            "reports" | "name" | "expire_in" | "when" | "exclude" | "expose_as" | "public" | "access" => {
                plan.ledger.lost(*place, Need::Other, "Tekton neither stores artifacts nor shows reports.");
            }
            _ => {}
        }
    }
}

pub(super) fn parallel(Entry { place, value, .. }: &Entry, scope: &mut Scope, job: &mut Job, plan: &mut Plan) {
    let one = |name: &str, value: &str| Variables(vec![(param_name(name), literal(value))]);
    let mut axis = |it: &Entry| {
        plan.ledger.exact(it.place);
        it.value
            .items()
            .iter()
            .map(|item| item.text().filter(|text| !text.contains('$')).map(|text| one(&it.key, text)))
            .collect::<Option<Vec<_>>>()
    };
    let all: Option<Vec<_>> = match (value.text().and_then(|it| it.parse::<usize>().ok()), value.get("matrix")) {
        (Some(count @ 1..=MAX_COMBINATIONS), _) => {
            scope.fixed.set("CI_NODE_TOTAL", count.to_string());
            Some((1..=count).map(|index| one("CI_NODE_INDEX", &index.to_string())).collect())
        }
        (_, Some(matrix)) if matrix.items().len() <= MAX_COMBINATIONS => {
            let each = matrix
                .items()
                .iter()
                .map(|it| combinations(&it.entries().iter().map(&mut axis).collect::<Option<Vec<_>>>()?));
            each.collect::<Option<Vec<_>>>().map(|all| all.concat())
        }
        _ => None,
    };
    let Some(all) = all.filter(|all| all.len() <= MAX_COMBINATIONS && all.iter().any(|it| !it.0.is_empty())) else {
        let note = format!("Only a fixed matrix of up to {MAX_COMBINATIONS} combinations is carried over.");
        return job.steps.push(plan.stop(*place, "parallel", &note));
    };
    all.iter().flat_map(|it| &it.0).for_each(|(name, _)| scope.fixed.set(name, format!("$(params.{name})")));
    [*place]
        .into_iter()
        .chain(value.entry("matrix").map(|it| it.place))
        .for_each(|place| plan.ledger.near(place, OWN_COPY));
    job.matrix = all;
}

/// Reads `1h 30m` or `90 minutes`.
pub(super) fn seconds(text: &str) -> Option<u64> {
    let part = regex!(r"(?i)([0-9]{1,6})\s*(h(?:ours?|rs?)?|m(?:inutes?|ins?)?|s(?:econds?|ecs?)?|d(?:ays?)?)");
    let unit = |name: &str| {
        [('d', 86_400), ('h', 3600), ('m', 60)]
            .iter()
            .find(|it| name.to_ascii_lowercase().starts_with(it.0))
            .map_or(1, |it| it.1)
    };
    let total = part.captures_iter(text).map(|it| it[1].parse::<u64>().unwrap_or_default() * unit(&it[2])).sum();
    Some(total).filter(|total| *total > 0 && matches!(part.replace_all(text, "").trim(), "" | "and" | ","))
}
