//! What a job is for, from its names and commands. In doubt it is `Other`, whose place in the order is left alone.

use regex::regex;

use super::Job;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Role {
    /// It builds or checks the code, and nothing shows that it does more.
    Work,
    /// It deploys, releases, publishes, or changes something else outside the run.
    Ships,
    #[default]
    Other,
}

impl Role {
    /// `labels` are whatever else names it, such as its stage.
    pub(super) fn of(job: &Job, labels: &[Option<&str>]) -> Self {
        let labels = labels.iter().flatten().fold(job.id.clone(), |all, label| format!("{all} {label}"));
        let labels = regex!(r"\$\{\{.*?\}\}").replace_all(&labels, " ");
        let words = regex!("([a-z])([A-Z])").replace_all(&labels, "$1 $2").to_lowercase().replace('_', " ");
        let runs = |commands: &regex::Regex| job.steps.iter().any(|step| commands.is_match(&step.run));
        let is_named_shipping = regex!(
            r"(?x) deploy | publish | \b(releas\w*|promot\w*|rollout|rollback|ship|deliver\w*|upload|push|pages|prod
            |production|staging|apply|migrate|sign|tag|kaniko|buildah|buildpacks|s2i|jib|argocd)\b"
        );
        let shipping_commands = regex!(
            r"(?x) \b(docker|podman|buildah|git|helm|gem|nuget|compose|oras|crane)\s+(image\s+|manifest\s+)?push\b
            | --push\b | /kaniko/ | \b(skopeo|crane)\s+(copy|cp)\b | \bko\s+(build|apply|publish)\b
            | \b(publish|deploy|semantic-release|goreleaser|twine|fastlane|ansible-playbook|pulumi|vercel|netlify)\b
            | (?m:(^|[\s;&|(])(kubectl|oc|aws|gcloud|gsutil|az|ssh|scp|rsync|lftp|flyctl|heroku)\s)
            | \bhelm\s+(upgrade|install)\b | \b(terraform|tofu)\s+(apply|destroy)\b | \bgh\s+(release|pr)\b
            | \b(make|run)\s+(release|push)\b
            | \bcurl\b.*(-X\s*(POST|PUT|PATCH|DELETE)|--request|--upload-file|\s-T\s)"
        );
        let shipping_actions = regex!(
            r"(?x) deploy | publish | release | pages | login | credentials | auto-commit | create-pull-request
            | ssh-action | scp-action"
        );
        let acts = job.steps.iter().any(|step| {
            shipping_actions.is_match(step.action())
                || step.action().ends_with("/auth")
                || step.input("push").is_some_and(|push| push != "false")
        });
        let declares = ["environment", "release", "pages"].iter().any(|key| job.node.get(key).is_some());
        if declares || acts || is_named_shipping.is_match(&words) || runs(shipping_commands) {
            return Self::Ships;
        }
        let is_named_chore = regex!(
            r"(?x) \b(authori[sz]\w*|approv\w*|permissions?|label\w*|skip|changes|changed|gate\w*|guard|setup|prepare
            |init|start|stop|provision\w*|seed|clean\w*|teardown|notif\w*|report\w*|status|success\w*|done|pass|passed
            |finish\w*|results?|complete\w*|required|summary|conclusion|green|comment|wait|lock|unlock|smoke|sonar\w*)\b"
        );
        let is_named_work = regex!(
            r"(?x) lint | test | \b(build\w*|compile|check\w*|fmt|rustfmt|format\w*|style|clippy|vet|audit|docs?|msrv
            |miri|e2e|unit|integration|typecheck|types|mypy|rspec|rubocop|spell\w*)\b"
        );
        let working_commands = regex!(
            r"(?x) \b(cargo|cross|go|dotnet|npm|yarn|pnpm|make|mvnw?|gradlew?)\s+(\+\S+\s+)?(run\s+)?
            (test|build|check|lint|vet|clippy|fmt|verify)\b | \b(pytest|tox|nox|rspec|jest|eslint|ruff|phpunit|ctest)\b"
        );
        let is_work = !is_named_chore.is_match(&words) && (is_named_work.is_match(&words) || runs(working_commands));
        if is_work { Self::Work } else { Self::Other }
    }

    /// For a job that something else shows to be more than a build or a check.
    pub(super) fn unless(self, is_more: bool) -> Self {
        if is_more && self == Self::Work { Self::Other } else { self }
    }
}
