//! The few things that need a person, from the many findings.

use std::collections::HashSet;

use forgeyard_advisor::study::{Notes, Point};
use forgeyard_domain::{
    recommendation::Confidence,
    section::migration::Compatibility,
    text::{counted, listed, one_line},
};
use regex::regex;

use crate::{
    ledger::{Found, Need},
    sources::Sources,
    tekton::{Draft, Invalid},
};

/// A need, its kind, its title and the next step.
const ADVICE: [(Need, &str, &str, &str); 8] = [
    (
        Need::Step,
        "UnmigratedStep",
        "Replace what was not migrated",
        "Search the draft for \"Not migrated\": each of those steps fails. Rewrite it, or give a Task that replaces it as a template.",
    ),
    (
        Need::Unknown,
        "UnknownConstruct",
        "Check what no rule knows",
        "None of it is in the draft. Carry it over by hand, or make sure that it does not matter.",
    ),
    (
        Need::Docker,
        "DockerDaemon",
        "Do without a Docker daemon",
        "Build images with a Task such as Buildah's, and run other containers as steps or sidecars.",
    ),
    (
        Need::Condition,
        "Condition",
        "Check when things run",
        "Read each finding. Have the trigger set the params that stand for conditions.",
    ),
    (
        Need::Control,
        "LostControl",
        "Restore the controls that Tekton lacks",
        "Enforce them in what starts the runs, and in the ServiceAccount and the PipelineRun.",
    ),
    (
        Need::Trigger,
        "Trigger",
        "Start the pipeline",
        "Set up Tekton Triggers or Pipelines as Code with the same events and filters.",
    ),
    (
        Need::Image,
        "Image",
        "Check the images",
        "Make sure that each step's image, or the param default-image, has the tools that its script calls.",
    ),
    (
        Need::Service,
        "Service",
        "Reach services at localhost",
        "Change the host names that the steps use, and give each sidecar a readiness probe.",
    ),
];

pub(crate) fn write(sources: &Sources, found: &[Found], draft: &Draft, withheld: Option<&Invalid>, notes: &mut Notes) {
    let excerpt =
        |it: &Found| sources.files.get(it.place.file)?.lines(it.place.line, it.place.last_line.min(it.place.line + 5));
    if let Some(why) = withheld {
        let (title, next_step) = ("There is no draft".to_owned(), "Correct the definition, and ask again.".to_owned());
        notes.suggest(Point { kind: "DraftWithheld", title, finding: why.to_string(), next_step, ..Point::default() });
    }
    for (need, kind, title, next_step) in ADVICE {
        let all: Vec<_> = found.iter().filter(|it| it.verdict.need == Some(need)).collect();
        if !all.is_empty() {
            let finding = format!("{}.", listed(all.iter().map(|it| cited(it, sources)), 4));
            let evidence = all.iter().take(1).filter_map(|it| excerpt(it)).collect();
            notes.suggest(Point {
                kind,
                title: title.to_owned(),
                finding,
                next_step: next_step.to_owned(),
                estimate: None,
                evidence,
            });
        }
    }
    if withheld.is_none() {
        inputs(draft, notes);
    }
    let mut worst: Vec<_> = found.iter().filter(|it| it.verdict.compatibility < Compatibility::Exact).collect();
    worst.sort_by_key(|it| it.verdict.compatibility);
    worst.into_iter().take(8).filter_map(excerpt).for_each(|chunk| notes.show(chunk));
    let count = |level: Compatibility| found.iter().filter(|it| it.verdict.compatibility == level).count();
    let levels = [Compatibility::Exact, Compatibility::Approximate, Compatibility::Unsupported, Compatibility::Unknown];
    let counts = levels.into_iter().filter(|it| count(*it) > 0).map(|it| format!("{} {it}", count(it)));
    // What stops every job, such as a variable, is in each of their tasks and is replaced once.
    let stops = regex!("echo 'Not migrated, from line .*? >&2").find_iter(&draft.text).map(|it| it.as_str());
    let stops = stops.collect::<HashSet<_>>().len();
    let outcome = match (withheld, stops) {
        (Some(_), _) => "has no valid Tekton draft".to_owned(),
        (None, 0) => format!("becomes a Tekton draft of {}", counted(draft.tasks as i64, "task")),
        (None, _) => format!(
            "becomes a Tekton draft of {}, with {} to replace before it can pass",
            counted(draft.tasks as i64, "task"),
            counted(stops as i64, "step")
        ),
    };
    let summary = format!(
        "{} {outcome}. Of {}: {}.",
        sources.main.path(),
        counted(found.len() as i64, "construct"),
        listed(counts, 4)
    );
    // Nothing has run the draft.
    notes.conclude(
        summary,
        if withheld.is_none() && count(Compatibility::Unknown) == 0 { Confidence::Medium } else { Confidence::Low },
    );
}

/// What it says where it is an action or a step, since a position in a list tells a reader little.
fn cited(found: &Found, sources: &Sources) -> String {
    let file = sources.files.get(found.place.file);
    let line = file
        .filter(|_| found.construct.ends_with(".uses"))
        .and_then(|it| it.text().lines().nth(found.place.line.saturating_sub(1)));
    let action =
        line.and_then(|it| it.split_once("uses:")?.1.split('@').next()).map(|it| it.trim().trim_matches(['"', '\'']));
    let short = found.construct.rsplit_once("stages.").map_or(&*found.construct, |it| it.1);
    let place = file.filter(|_| found.place.file > 0).map_or("line ".to_owned(), |it| format!("{}:", it.path()));
    format!("{} ({place}{})", one_line(action.unwrap_or(short), 80), found.place.line)
}

fn inputs(draft: &Draft, notes: &mut Notes) {
    let all: Vec<_> = draft.secrets.iter().collect();
    let secrets = all
        .chunk_by(|a, b| a.0 == b.0)
        .filter_map(|keys| Some(format!("{} ({})", keys.first()?.0, listed(keys.iter().map(|it| &it.1), 8))));
    let secrets = (!all.is_empty()).then(|| format!("It reads from Secrets named {}.", listed(secrets, 4)));
    let params = (!draft.required.is_empty()).then(|| format!("Each run must give {}.", listed(&draft.required, 8)));
    let finding = params.into_iter().chain(secrets).collect::<Vec<_>>().join(" ");
    if !finding.is_empty() {
        let next_step = "Bind the workspace named shared to a volumeClaimTemplate, and keep runs of untrusted changes away from any Secret.".to_owned();
        notes.suggest(Point {
            kind: "RunInputs",
            title: "Give a run what it needs".to_owned(),
            finding,
            next_step,
            ..Point::default()
        });
    }
}
