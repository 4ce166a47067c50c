//! A GitHub Actions workflow.

use forgeyard_workflows::yaml::{self, Entry, Node};
use regex::regex;

use super::{Files, Found, Invalid, Job, Matrix, Role, Step, at, flat, items, texts, within_limit};

const ANY: &str = "${{ any }}";

pub(super) fn read(files: &Files, file: usize) -> Result<Found, Invalid> {
    let root = yaml::parse(files[file].1, file).map_err(Invalid::yaml(file))?.into_iter().next().unwrap_or_default();
    let jobs = root.get("jobs").map_or(&[][..], Node::entries);
    within_limit(jobs.len(), file)?;
    let mut jobs: Vec<_> = jobs.iter().map(job).collect();
    // Ids are compared without regard to case.
    let ids: Vec<_> = jobs.iter().map(|job| job.id.clone()).collect();
    for need in jobs.iter_mut().flat_map(|job| &mut job.needs) {
        if let Some(id) = ids.iter().find(|id| id.eq_ignore_ascii_case(need)) {
            need.clone_from(id);
        }
    }
    Ok(Found { name: root.text_at("name").map(str::to_owned), root, jobs, unread: Vec::new() })
}

/// The events that start a workflow, each with its filters.
pub(crate) fn triggers(root: &Node) -> Vec<(&str, Option<&Node>)> {
    let Some(on) = root.get("on") else { return Vec::new() };
    let plain = on.items().iter().filter_map(|event| Some((event.text()?, None)));
    plain.chain(on.entries().iter().map(|event| (&*event.key, Some(&event.value)))).collect()
}

fn job(Entry { key, place, value: node }: &Entry) -> Job {
    let mut job = Job::new(key, *place, node.clone());
    job.needs = texts(node, "needs");
    job.steps = items(node, "steps").iter().map(step).collect();
    job.condition = node.text_at("if").map(str::to_owned);
    name(&mut job, node);
    let runner = node.get("runs-on").map(flat).unwrap_or_default();
    let is_hosted = regex!(r"(?i)^(ubuntu|windows|macos)-\S+\n$|\$\{\{").is_match(&runner);
    job.keeps_disk = job.text.contains("self-hosted") || !is_hosted;
    passes(&mut job);
    // One with no checkout only collects results, and one that runs after a failure waits in order to see it.
    let is_more = job.uses("actions/checkout").is_none()
        || node.get("concurrency").is_some()
        || job.steps.iter().any(|step| step.uses.starts_with("./"))
        || regex!(r"\bneeds\s*(\.\*|\)|\[)").is_match(&job.text)
        || job.condition.as_ref().is_some_and(|it| regex!(r"(?i)(always|failure|cancelled)\(").is_match(it));
    job.role = Role::of(&job, &[node.text_at("name"), node.text_at("uses")]).unless(is_more);
    job
}

fn step(node: &Node) -> Step {
    let (run, uses) = (node.text_at("run").unwrap_or_default(), node.text_at("uses").unwrap_or_default());
    let unnamed = || format!("Run {}{uses}", run.trim().lines().next().unwrap_or_default());
    let name = node.text_at("name").map_or_else(unnamed, str::to_owned);
    Step { name, uses: uses.to_lowercase(), ..Step::running(node, run) }
}

/// A copy is shown as `name (values)` unless its name has an expression, and a called workflow's jobs as `name / job`.
fn name(job: &mut Job, node: &Node) {
    let shown = node.text_at("name").unwrap_or(&job.id).trim().to_owned();
    job.names = vec![shown.clone()];
    if let Some(matrix) = node.get("strategy").and_then(|strategy| strategy.entry("matrix")) {
        job.names.push(format!("{shown} ({ANY}"));
        let (known, copies) = Matrix::of_github(&matrix.value, matrix.place).unzip();
        job.matrix = known;
        for values in copies.iter().flatten().filter(|_| shown.contains("${{")) {
            let value = |found: &regex::Captures| {
                let path: Vec<_> = found[1].split('.').collect();
                let Some((_, value)) = values.iter().rfind(|(key, _)| *key == path[0]) else { return String::new() };
                at(value, &path[1..]).and_then(Node::text).unwrap_or(ANY).to_owned()
            };
            job.names.push(regex!(r"\$\{\{\s*matrix\.([\w.-]+)\s*\}\}").replace_all(&shown, value).trim().to_owned());
        }
    }
    if node.get("uses").is_some() {
        let called: Vec<_> = job.names.iter().map(|name| format!("{name} / {ANY}")).collect();
        job.names.extend(called);
    }
}

fn passes(job: &mut Job) {
    for read in regex!(r"\bneeds\.([\w-]+)").captures_iter(&job.text) {
        let id = job.needs.iter().find(|id| id.eq_ignore_ascii_case(&read[1])).map_or(&read[1], |id| id);
        job.takes.insert(format!("job:{id}"));
    }
    let mut shared = Vec::new();
    for step in &job.steps {
        let action = step.action();
        if action.contains("upload") && action.contains("artifact") {
            job.gives.insert("files".to_owned());
        }
        if action.contains("download") || step.run.contains("gh run download") {
            job.takes.insert("files".to_owned());
        }
        // Keys that differ as written can still be equal, or a prefix, once their expressions are filled in.
        if action.contains("cache") && step.input("path").is_some() {
            shared.push("cache".to_owned());
        }
        shared.extend(step.input("shared-key").map(|key| format!("cache:{key}")));
        shared.extend(step.input("cache-from").or(step.input("cache-to")).map(|_| "layers".to_owned()));
    }
    // Jobs with the same secret may use the same database or account, and so take turns on purpose.
    let secrets = regex!(r"\bsecrets\.(\w+)").captures_iter(&job.text).map(|it| format!("secret:{}", &it[1]));
    shared.extend(secrets.filter(|secret| secret != "secret:GITHUB_TOKEN"));
    shared.extend(job.keeps_disk.then(|| "disk".to_owned()));
    shared.into_iter().for_each(|what| job.shares(what));
}
