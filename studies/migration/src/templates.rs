//! Approved Tekton Tasks, and what each says that it replaces.

use forgeyard_advisor::study::MASKED;
use forgeyard_workflows::yaml::{Node, Place};
use regex::regex;

use crate::{
    ledger::Need,
    plan::{Plan, Step, is_open, literal},
};

pub(crate) const REPLACES: &str = "ai.forgeyard.dev/replaces";
const PARAMS: &str = "ai.forgeyard.dev/params";

#[derive(Debug)]
pub(crate) struct Template {
    pub(crate) name: String,
    /// Such as `action` and `docker/build-push-action`.
    replaces: Vec<(String, String)>,
    pub(crate) params: Vec<TemplateParam>,
    /// The one that takes the checkout comes first. Other optional ones are left out.
    pub(crate) workspaces: Vec<String>,
}

#[derive(Debug)]
pub(crate) struct TemplateParam {
    pub(crate) name: String,
    /// The inputs that fill it, beside one of its own name.
    inputs: Vec<String>,
    is_array: bool,
    pub(crate) is_required: bool,
}

/// What the replaced step was given. Its value is `None` if the draft cannot work it out.
pub(crate) struct Input {
    pub(crate) place: Option<Place>,
    pub(crate) name: String,
    pub(crate) value: Option<String>,
}

#[derive(Clone)]
pub(crate) struct Call {
    pub(crate) task: String,
    pub(crate) params: Vec<(String, serde_json::Value)>,
    pub(crate) workspaces: Vec<String>,
}

pub(crate) fn is_task(document: &Node) -> bool {
    document.text_at("kind") == Some("Task")
        && document.text_at("apiVersion").is_some_and(|it| it.starts_with("tekton.dev/"))
}

fn is_same(a: &str, b: &str) -> bool {
    a.replace('_', "-").eq_ignore_ascii_case(&b.replace('_', "-"))
}

impl Template {
    /// The error says why the Task is of no use.
    pub(crate) fn read(task: &Node) -> Result<Self, String> {
        let metadata = task.get("metadata");
        let name = metadata.and_then(|it| it.text_at("name")).ok_or("A Task has no name.")?;
        if !regex!("^[a-z0-9][a-z0-9.-]*$").is_match(name) {
            return Err(format!("Kubernetes takes no Task of the name \"{name}\"."));
        }
        let annotation = |key| {
            let text = metadata.and_then(|it| it.get("annotations")?.text_at(key)).unwrap_or_default();
            text.split([',', '\n']).map(str::trim).filter(|it| !it.is_empty())
        };
        let replaced = |item: &str| match item.split_once(':').map(|(kind, what)| (kind.trim(), what.trim())) {
            None if item == "checkout" => Ok((item.to_owned(), String::new())),
            Some((kind @ ("action" | "step" | "command"), what)) if !what.is_empty() => {
                Ok((kind.to_owned(), what.to_owned()))
            }
            _ => Err(format!(
                "{name} replaces \"{item}\", which is not checkout, action:NAME, step:NAME or command:WORDS."
            )),
        };
        let replaces = annotation(REPLACES).map(replaced).collect::<Result<Vec<_>, _>>()?;
        if replaces.is_empty() {
            return Err(format!("{name} has no {REPLACES} annotation, so nothing says where it fits."));
        }
        let listed = |key| task.get("spec").and_then(|it| it.get(key)).map_or(&[][..], Node::items).iter();
        let param = |param: &Node| {
            let (name, default) = (param.text_at("name")?, param.get("default"));
            let pairs = annotation(PARAMS).filter_map(|pair| pair.split_once('='));
            let inputs =
                pairs.filter(|(own, _)| own.trim() == name).map(|(_, input)| input.trim().to_owned()).collect();
            let is_array = param.text_at("type") == Some("array");
            Some(TemplateParam { name: name.to_owned(), inputs, is_array, is_required: default.is_none() })
        };
        let is_source = |it: &Node| matches!(it.text_at("name"), Some("source" | "output"));
        let mut workspaces: Vec<_> =
            listed("workspaces").filter(|it| is_source(it) || it.text_at("optional") != Some("true")).collect();
        workspaces.sort_by_key(|it| !is_source(it));
        let workspaces = workspaces.iter().filter_map(|it| it.text_at("name")).map(str::to_owned).collect();
        Ok(Self { name: name.to_owned(), replaces, params: listed("params").filter_map(param).collect(), workspaces })
    }

    fn replaced(&self, kind: &str) -> impl Iterator<Item = &str> {
        self.replaces.iter().filter(move |it| it.0 == kind).map(|it| &*it.1)
    }
}

impl<'a> Plan<'a> {
    pub(crate) fn template(&self, kind: &str, name: &str) -> Option<&'a Template> {
        self.templates.iter().find(|it| it.replaced(kind).any(|what| what.eq_ignore_ascii_case(name)))
    }

    /// For a script that is one plain command. Its other words are the input `args`, which the Task must take.
    pub(crate) fn command(&mut self, place: Place, script: &str) -> Option<Step> {
        let line = Some(script.trim()).filter(|it| regex!(r"^[\w ./:=@,+-]+$").is_match(it) && !it.contains(MASKED))?;
        let (template, rest) = self.templates.iter().find_map(|template| {
            let rest = |words| line.strip_prefix(words).filter(|rest: &&str| rest.is_empty() || rest.starts_with(' '));
            let rest = template.replaced("command").find_map(rest)?.trim();
            (rest.is_empty() || template.params.iter().any(|it| it.takes("args"))).then_some((template, rest))
        })?;
        let args =
            (!rest.is_empty()).then(|| Input { place: None, name: "args".to_owned(), value: Some(literal(rest)) });
        Some(self.use_template(place, template, args.as_slice()))
    }

    pub(crate) fn use_template(&mut self, place: Place, template: &Template, inputs: &[Input]) -> Step {
        let name = &template.name;
        self.ledger.near(place, &format!("The approved Task {name} runs in its place, without the job's variables."));
        Step { place, name: name.clone(), call: Some(self.call(template, inputs)), ..Step::default() }
    }

    pub(crate) fn call(&mut self, template: &Template, inputs: &[Input]) -> Call {
        let (task, mut params) = (template.name.clone(), Vec::<(String, serde_json::Value)>::new());
        let typed = |param: &TemplateParam, value: &str| match param.is_array {
            true if value.contains('\n') => value.lines().collect(),
            true => value.split_whitespace().collect(),
            false => value.trim_end().into(),
        };
        for Input { place, name, value } in inputs {
            let param =
                template.params.iter().find(|it| it.takes(name) && params.iter().all(|known| known.0 != it.name));
            let value = value.as_deref().filter(|it| is_open(it));
            params.extend(param.zip(value).map(|(param, value)| (param.name.clone(), typed(param, value))));
            match (*place, param, value) {
                (None, ..) => {}
                (Some(place), Some(param), Some(_)) => {
                    self.ledger.near(place, &format!("It is the param {} of {task}.", param.name))
                }
                (Some(place), None, _) => self.ledger.lost(place, Need::Other, &format!("{task} has no param for it.")),
                (Some(place), ..) => {
                    self.ledger.lost(place, Need::Other, "A secret or a computed value cannot be a param.")
                }
            }
        }
        for param in template.params.iter().filter(|it| it.is_required) {
            if params.iter().all(|known| known.0 != param.name) {
                let value =
                    self.param(&format!("{task}-{}", param.name), None, &format!("{task} needs it as {}.", param.name));
                params.push((param.name.clone(), typed(param, &value)));
            }
        }
        Call { task, params, workspaces: template.workspaces.clone() }
    }
}

impl TemplateParam {
    fn takes(&self, input: &str) -> bool {
        is_same(&self.name, input) || self.inputs.iter().any(|it| is_same(it, input))
    }
}
