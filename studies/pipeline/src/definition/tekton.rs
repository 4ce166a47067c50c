//! A Tekton Pipeline, or the one inside a PipelineRun.

use std::collections::BTreeMap;

use forgeyard_workflows::yaml::{self, Node};
use regex::regex;

use super::{Files, Found, Invalid, Job, Matrix, Role, Step, at, items, texts, within_limit};

pub(super) fn read(files: &Files, file: usize) -> Result<Vec<Found>, Invalid> {
    let objects = yaml::parse(files[file].1, file).map_err(Invalid::yaml(file))?;
    if objects.iter().all(|object| spec(object).is_none()) {
        return Ok(Vec::new());
    }
    let others = files.iter().enumerate().filter(|(_, (_, text))| text.contains("tekton.dev/"));
    let others = others.flat_map(|(at, (_, text))| yaml::parse(text, at).unwrap_or_default());
    let tasks = others.filter(|it| it.text_at("kind") == Some("Task"));
    let tasks = tasks.filter_map(|it| Some((name(&it)?.to_owned(), it.get("spec")?.clone()))).collect();
    let found = |(object, spec): (&Node, &Node)| {
        let (first, last) = (items(spec, "tasks"), items(spec, "finally"));
        within_limit(first.len() + last.len(), file)?;
        let mut jobs: Vec<_> = first.iter().map(|task| job(task, &tasks)).collect();
        let ids: Vec<_> = jobs.iter().map(|job| job.id.clone()).collect();
        let finally = |job: Job| Job { needs: ids.clone(), role: job.role.unless(true), ..job };
        jobs.extend(last.iter().map(|task| finally(job(task, &tasks))));
        // A TaskRun that has lost its labels goes by its own name.
        for child in at(object, &["status", "childReferences"]).map_or(&[][..], Node::items) {
            let task = jobs.iter_mut().find(|job| child.text_at("pipelineTaskName") == Some(&job.id));
            task.into_iter().for_each(|job| job.names.extend(texts(child, "name")));
        }
        let label = at(object, &["metadata", "labels", "tekton.dev/pipeline"]).and_then(Node::text);
        Ok(Found { name: label.or(name(object)).map(str::to_owned), root: object.clone(), jobs, unread: Vec::new() })
    };
    objects.iter().filter_map(|object| Some((object, spec(object)?))).map(found).collect()
}

fn name(object: &Node) -> Option<&str> {
    object.get("metadata")?.text_at("name")
}

fn spec(object: &Node) -> Option<&Node> {
    match object.text_at("kind")? {
        "Pipeline" => object.get("spec"),
        "PipelineRun" => at(object, &["spec", "pipelineSpec"]).or(at(object, &["status", "pipelineSpec"])),
        _ => None,
    }
}

fn job(node: &Node, tasks: &BTreeMap<String, Node>) -> Job {
    let mut job = Job::new(node.text_at("name").unwrap_or_default(), node.place, node.clone());
    let reference = node.get("taskRef").and_then(|it| {
        let resolved = items(it, "params").iter().find(|param| param.text_at("name") == Some("name"));
        it.text_at("name").or(resolved.and_then(|param| param.text_at("value")))
    });
    let spec = node.get("taskSpec").or(reference.and_then(|name| tasks.get(name)));
    let step = |step: &Node| {
        let command = [texts(step, "command"), texts(step, "args"), texts(step, "script")].concat().join(" ");
        Step { name: step.text_at("name").unwrap_or_default().to_owned(), ..Step::running(step, &command) }
    };
    job.steps = spec.map_or(&[][..], |spec| items(spec, "steps")).iter().map(step).collect();
    job.names = vec![job.id.clone()];
    job.needs = texts(node, "runAfter");
    for result in regex!(r"\$\(tasks\.([\w-]+)\.results").captures_iter(&job.text) {
        job.needs.push(result[1].to_owned());
        job.takes.insert(format!("job:{}", &result[1]));
    }
    for binding in items(node, "workspaces") {
        job.shares(format!(
            "workspace:{}",
            binding.text_at("workspace").or(binding.text_at("name")).unwrap_or_default()
        ));
    }
    // An embedded task can use a run's workspaces without a binding, and any task can mount a volume of its own.
    let spec_text = spec.map(super::flat).unwrap_or_default();
    let is_unbound = items(node, "workspaces").is_empty() && spec_text.contains("$(workspaces.");
    job.matrix = node.entry("matrix").and_then(|matrix| {
        let axis = |param: &Node| {
            let values = param.get("value").filter(|values| values.text().is_none())?;
            Some((param.text_at("name")?.to_owned(), values.items().len()))
        };
        let axes: Vec<_> = items(&matrix.value, "params").iter().map(axis).collect::<Option<_>>()?;
        (!axes.is_empty()).then(|| Matrix::product(matrix.place, axes))
    });
    let is_more = is_unbound
        || regex!("persistentVolumeClaim|hostPath").is_match(&spec_text)
        || node.get("when").is_some()
        || node.get("resources").is_some()
        // A Task that was not given may push the image that it builds.
        || spec.is_none() && regex!("(?i)build|image").is_match(&job.text);
    job.role = Role::of(&job, &[reference]).unless(is_more);
    job
}
