//! Jobs that fetch their dependencies anew each time.

use forgeyard_advisor::study::Point;
use forgeyard_domain::{section::pipeline::PipelineSystem, text::duration};
use regex::{Regex, regex};

use super::{Advice, Case, LEAST_SECONDS, grouped, s, sentences};
use crate::{
    definition::{Job, Pipeline, Role, Step, at, flat, items},
    draft::edit,
};

#[derive(Clone, Copy)]
struct Tool {
    name: &'static str,
    command: &'static Regex,
    /// Whether the command does nothing but install, so that its time bounds what a cache saves.
    only_installs: bool,
    on_github: &'static str,
    /// Where else it can be told to keep its downloads.
    setting: &'static str,
}

fn tools() -> [Tool; 10] {
    let tool =
        |name, command, only_installs, on_github, setting| Tool { name, command, only_installs, on_github, setting };
    [
        tool(
            "npm",
            regex!(r"(?m)\bnpm (ci\b|(install|i)( +--[\w=-]+)* *($|[&;]))"),
            true,
            "cache: npm on setup-node",
            "npm_config_cache",
        ),
        tool("pnpm", regex!(r"\bpnpm (install|i)\b"), true, "cache: pnpm on setup-node", "npm_config_store_dir"),
        tool(
            "Yarn",
            regex!(r"(?m)(^|[&;] *)yarn( install\b| --frozen| --immutable| *$)"),
            true,
            "cache: yarn on setup-node",
            "YARN_CACHE_FOLDER",
        ),
        tool("pip", regex!(r"\bpip3? install\b.* (-r|-e|\.)"), true, "cache: pip on setup-python", "PIP_CACHE_DIR"),
        tool("Poetry", regex!(r"\bpoetry install\b"), true, "cache: poetry on setup-python", "POETRY_CACHE_DIR"),
        tool("Bundler", regex!(r"\bbundle install\b"), true, "bundler-cache: true on setup-ruby", "BUNDLE_PATH"),
        tool(
            "Maven",
            regex!(r"\bmvnw? .*\b(verify|package|install|test|compile)\b"),
            false,
            "cache: maven on setup-java",
            "maven.repo.local",
        ),
        tool(
            "Gradle",
            regex!(r"\bgradlew? .*\b(build|check|test|assemble)"),
            false,
            "cache: gradle on setup-java",
            "GRADLE_USER_HOME",
        ),
        tool(
            "Go",
            regex!(r"\bgo (build|test|mod download)\b"),
            false,
            "setup-go v4 or later",
            "GOMODCACHE and GOCACHE",
        ),
        tool(
            "Cargo",
            regex!(r"\bcargo (\+\S+ )?(build|test|check|clippy|nextest)\b"),
            false,
            "Swatinem/rust-cache",
            "CARGO_HOME",
        ),
    ]
}

pub(super) fn missing(case: &Case) -> Option<Advice> {
    let Case { pipeline, times, .. } = case;
    let tools = tools();
    // A release is built clean on purpose, so that a poisoned cache cannot reach it.
    let bare = pipeline.jobs.iter().enumerate().filter(|(_, job)| job.role != Role::Ships && !may_cache(pipeline, job));
    let found = bare.filter_map(|(at, job)| {
        let using = |step: &Step| tools.iter().position(|tool| tool.command.is_match(&step.run));
        let (tool, step) = job.steps.iter().find_map(|step| Some((using(step)?, step)))?;
        let seconds = times.step_seconds(at, &step.name);
        let is_quick = seconds.or(times.job(at).map(|time| time.seconds / 3)).is_some_and(|it| it < LEAST_SECONDS);
        let is_alone = tools[tool].only_installs && !step.run.trim().contains(['\n', '&', ';']);
        (!is_quick).then_some((tool, (at, step, seconds.filter(|_| is_alone))))
    });
    let groups = grouped(found);
    let all = || groups.iter().flat_map(|(_, jobs)| jobs);
    let told = groups.iter().map(|(tool, jobs)| {
        let longest = jobs.iter().filter_map(|(.., seconds)| *seconds).max();
        let takes = longest.map(|seconds| format!(", which takes up to {}", duration(seconds))).unwrap_or_default();
        let (names, tool) = (case.named(jobs.iter().map(|(at, ..)| *at)), tools[*tool].name);
        format!("{names} run{} {tool} with no cache, so any dependencies are fetched each time{takes}.", s(jobs.len()))
    });
    let ways = |way: fn(&Tool) -> &'static str| {
        groups.iter().map(|(tool, _)| way(&tools[*tool])).collect::<Vec<_>>().join(", and ")
    };
    let next_step = match pipeline.system {
        PipelineSystem::GitHubActions => format!("Use {}.", ways(|tool| tool.on_github)),
        PipelineSystem::GitLab => format!(
            "Point {} at a folder in the project, and cache that folder with the lock file as cache:key:files.",
            ways(|tool| tool.setting)
        ),
        _ => format!("Point {} at a workspace whose volume outlives the run.", ways(|tool| tool.setting)),
    };
    let point = Point {
        kind: "MissingCache",
        title: format!("Cache the {} dependencies", tools[groups.first()?.0].name),
        finding: sentences(told.collect(), "tool"),
        next_step,
        evidence: case.cite(groups.iter().map(|(_, jobs)| jobs[0].1.node.place)),
        estimate: None,
    };
    let edits = all().filter_map(|(at, ..)| {
        let job = &pipeline.jobs[*at];
        let (step, value) = setup_cache(pipeline, job)?;
        edit::input(case.text(), &job.steps[step].node, &format!("cache: {value}"))
    });
    let cut = |job| all().find(|(at, ..)| *at == job).and_then(|(.., seconds)| *seconds).unwrap_or(0);
    let runner = all().map(|(at, ..)| cut(*at) * pipeline.jobs[*at].copies() as i64).sum();
    let advice = Advice { point, edits: edits.collect(), ..Advice::default() };
    Some(advice.saving("up to ", case.gain(&pipeline.graph, cut), runner))
}

/// Whether it has a cache, has turned one off on purpose, or does something that may bring one.
fn may_cache(pipeline: &Pipeline, job: &Job) -> bool {
    let mentions = |text: &str| regex!("(?i)cache|offline|-mod=vendor").is_match(&text.replace("--no-cache", ""));
    if job.keeps_disk || mentions(&job.text) {
        return true;
    }
    match pipeline.system {
        PipelineSystem::GitHubActions => job.steps.iter().any(|step| {
            let major = regex!(r"@v(\d+)").captures(&step.uses).and_then(|it| it[1].parse::<u32>().ok());
            let caches_from = |version| major.is_none_or(|major| major >= version);
            match step.action() {
                "actions/setup-go" => caches_from(4),
                "actions/setup-node" => caches_from(5),
                action => {
                    regex!(r"^\./|^gradle/|setup-uv|setup-rust|mise-action|/\.github/|nix|setup-pixi").is_match(action)
                }
            }
        }),
        PipelineSystem::GitLab => {
            pipeline.unread.iter().any(|name| !name.ends_with(".gitlab-ci.yml") || !name.contains('/'))
        }
        // Any workspace beside the source may be one, under whatever name.
        _ => {
            items(&job.node, "workspaces").len() > 1
                || job
                    .steps
                    .iter()
                    .any(|step| regex!("(?i)cache|volumeMounts|repo.local|_HOME").is_match(&flat(&step.node)))
        }
    }
}

/// The setup step that can safely be told to cache, and the value. It fails if it finds no lock file at the root, so
/// this takes only commands that would fail without one too.
pub(crate) fn setup_cache(pipeline: &Pipeline, job: &Job) -> Option<(usize, &'static str)> {
    let checkout = job.uses("actions/checkout").filter(|_| job.role != Role::Ships)?;
    let is_elsewhere = at(&pipeline.root, &["defaults", "run", "working-directory"]).is_some()
        || regex!(r"working-directory|sparse-checkout|\b(cd|pushd) |--prefix|--cwd").is_match(&job.text)
        || job.steps[checkout].input("path").is_some()
        || job.steps[checkout].node.get("if").is_some();
    let ways = [
        ("actions/setup-node", regex!(r"\bnpm ci\b"), "npm"),
        ("actions/setup-python", regex!(r"(?m)^(python3? -m )?pip3? install .*-r (\S*/)?requirements\.txt"), "pip"),
        ("actions/setup-java", regex!(r"\bmvnw? "), "maven"),
        ("actions/setup-java", regex!(r"\bgradlew "), "gradle"),
    ];
    ways.into_iter().filter(|_| !is_elsewhere).find_map(|(action, command, value)| {
        let setup = job.uses(action).filter(|setup| *setup > checkout)?;
        let step = &job.steps[setup];
        let has_input = !regex!(r"@v[12]\b").is_match(&step.uses) && step.input("cache").is_none();
        let is_run = job.steps[setup..].iter().any(|it| command.is_match(&it.run) && it.node.get("if").is_none());
        (has_input && is_run).then_some((setup, value))
    })
}
