//! A GitLab definition, in which a job waits for its `needs` or else for every earlier stage.

use forgeyard_workflows::{
    gitlab,
    yaml::{Entry, Node, Value},
};
use regex::regex;

use super::{Files, Found, Invalid, Job, Matrix, Role, Step, at, flat, items, texts, within_limit};

const INHERITED: [&str; 7] = ["image", "services", "cache", "before_script", "artifacts", "interruptible", "tags"];

pub(super) fn read(files: &Files, file: usize) -> Result<Found, Invalid> {
    let composed = gitlab::compose(files, file).map_err(|it| Invalid { file: it.file, why: it.why.to_string() })?;
    let root = &composed.root;
    let includes = composed.includes.iter().filter(|it| !it.is_read).map(|it| it.name.clone());
    let mut unread: Vec<_> = includes.collect();
    if unread.is_empty()
        && let Some((place, what)) = composed.unresolved.first()
    {
        let why = format!("has {what} at line {}, which cannot be resolved. Give the main file too", place.line);
        return Err(Invalid { file: place.file, why });
    }
    unread.dedup();
    let entries: Vec<_> = composed.jobs().filter(|job| !job.value.entries().is_empty()).collect();
    if entries.is_empty() && !unread.is_empty() {
        return Err(Invalid { file, why: format!("has no jobs of its own. Give {} too", unread[0]) });
    }
    within_limit(entries.len(), file)?;
    let mut jobs: Vec<_> = entries.iter().map(|entry| job(entry, root)).collect();
    let own = root.get("stages").map(|_| texts(root, "stages"));
    let own = own.unwrap_or_else(|| ["build", "test", "deploy"].map(str::to_owned).into());
    let stages = [
        vec![".pre".to_owned()],
        own.into_iter().filter(|it| !it.starts_with('.')).collect(),
        vec![".post".to_owned()],
    ]
    .concat();
    let stage = |job: &Job| stages.iter().position(|it| it == job.node.text_at("stage").unwrap_or("test"));
    if let Some(Job { id, node, place, .. }) = jobs.iter().find(|job| stage(job).is_none())
        && unread.is_empty()
        && composed.headers.is_empty()
    {
        let stage = node.text_at("stage").unwrap_or("test");
        let why = format!("puts {id} in the stage {stage}, which is not in stages. Add it, or give the main file too");
        return Err(Invalid { file: place.file, why });
    }
    // Later stages do not wait for a manual job, unless it may not fail.
    let blocks = |node: &Node| node.text_at("when") != Some("manual") || node.text_at("allow_failure") == Some("false");
    let known: Vec<_> = jobs.iter().map(|job| (job.id.clone(), stage(job), blocks(&job.node))).collect();
    for (job, (_, own_stage, _)) in jobs.iter_mut().zip(&known) {
        let is_known = |id: &str| known.iter().any(|(known, ..)| known == id);
        if job.node.get("needs").is_none_or(|needs| needs.value == Value::Null) {
            let earlier = known.iter().filter(|(_, stage, blocks)| *blocks && stage.is_some() && stage < own_stage);
            job.needs = earlier.map(|(id, ..)| id.clone()).collect();
            job.takes.extend(job.node.get("dependencies").is_none().then(|| "files".to_owned()));
        }
        for need in items(&job.node, "needs").iter().filter(|need| !is_from_outside(need)) {
            let id = need.text().or(need.text_at("job")).unwrap_or_default();
            let id = if is_known(id) { id } else { regex!(r": \[.*\]$| \d+/\d+$").split(id).next().unwrap_or(id) };
            if is_known(id) || need.text_at("optional") != Some("true") && unread.is_empty() {
                job.needs.push(id.to_owned());
                job.takes.extend((need.text_at("artifacts") != Some("false")).then(|| format!("files:{id}")));
            }
        }
        // Its script is in what was not read.
        job.role = job.role.unless(!unread.is_empty() && job.steps.is_empty());
    }
    Ok(Found { name: None, root: composed.root, jobs, unread })
}

fn is_from_outside(need: &Node) -> bool {
    need.get("project").or(need.get("pipeline")).is_some()
}

fn job(Entry { key, place, value }: &Entry, root: &Node) -> Job {
    let node = with_defaults(value, root);
    let mut job = Job::new(key, *place, node.clone());
    let lines = ["before_script", "script", "after_script"].iter().flat_map(|key| items(&node, key));
    job.steps = lines.filter_map(|line| Some(Step::running(line, line.text()?))).collect();
    job.names = vec![key.clone()];
    if let Some(parallel) = node.entry("parallel") {
        job.names.extend([format!("{key} ${{{{ n }}}}/${{{{ of }}}}"), format!("{key}: [${{{{ values }}}}]")]);
        job.matrix = matrix(parallel);
    }
    job.is_optional = ["rules", "only", "except"].iter().any(|key| node.get(key).is_some());
    // With no image, it most likely runs in a shell on the runner's own machine.
    job.keeps_disk = node.get("image").is_none();
    if [&["paths"][..], &["untracked"], &["reports", "dotenv"]]
        .iter()
        .any(|path| at(&node, &[&["artifacts"], *path].concat()).is_some())
    {
        job.gives.extend(["files".to_owned(), format!("files:{key}")]);
    }
    job.takes.extend(texts(&node, "dependencies").iter().map(|id| format!("job:{id}")));
    let caches = job.caches().filter(|(_, key)| !key.contains("CI_JOB_"));
    let caches: Vec<_> = caches.map(|(cache, key)| (cache.text_at("policy") != Some("pull"), key)).collect();
    for (is_saved, key) in caches {
        job.gives.extend(is_saved.then(|| format!("cache:{key}")));
        job.takes.insert(format!("cache:{key}"));
    }
    let variable = |name| at(&node, &["variables", name]).or(at(root, &["variables", name])).and_then(Node::text);
    let has_own_daemon = node.get("services").is_some_and(|services| flat(services).contains("dind"));
    if !has_own_daemon && job.steps.iter().any(|step| regex!(r"\b(docker|podman)\b").is_match(&step.run)) {
        job.shares("images".to_owned());
    }
    let is_more = ["trigger", "resource_group"].iter().any(|key| node.get(key).is_some())
        || matches!(node.text_at("stage"), Some(".pre" | ".post"))
        || variable("GIT_STRATEGY") == Some("none")
        || variable("GIT_CLEAN_FLAGS").is_some()
        || items(&node, "needs").iter().any(is_from_outside)
        || items(&node, "rules").iter().any(|rule| rule.get("needs").is_some())
        || (items(&node, "rules").iter().chain([&node]))
            .any(|it| matches!(it.text_at("when"), Some("manual" | "delayed" | "on_failure")))
        || node.text_at("when") == Some("always");
    job.role = Role::of(&job, &[node.text_at("stage")]).unless(is_more);
    job
}

fn with_defaults(job: &Node, root: &Node) -> Node {
    let allowed = at(job, &["inherit", "default"]).map(Node::items);
    let inherits =
        |key: &str| allowed.is_none_or(|all| all.iter().any(|it| it.text() == Some(key) || it.text() == Some("true")));
    let defaults = INHERITED.iter().filter(|key| job.get(key).is_none() && inherits(key));
    let defaults = defaults.filter_map(|key| root.get("default").and_then(|it| it.entry(key)).or(root.entry(key)));
    Node { value: Value::Map(job.entries().iter().chain(defaults).cloned().collect()), place: job.place, tag: None }
}

fn matrix(parallel: &Entry) -> Option<Matrix> {
    let product = |group: &Node| {
        let axes = group.entries().iter().map(|axis| (axis.key.clone(), axis.value.items().len()));
        Matrix::product(parallel.place, axes.collect())
    };
    let copies = match items(&parallel.value, "matrix") {
        [] => parallel.value.text()?.parse::<u8>().ok()?.into(),
        [group] => return Some(product(group)),
        groups => groups.iter().map(|group| product(group).copies).sum(),
    };
    Some(Matrix { place: parallel.place, copies, axes: Vec::new() })
}
