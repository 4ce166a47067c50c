//! Asking through the cluster: create an AiTask, and follow it to its end.

use std::{io::IsTerminal, time::Duration};

use forgeyard_crds::{AiTask, AiTaskSpec, Budget, ObjectSubject, Span, Subject};
use forgeyard_domain::{routing::TaskType, text::one_line};
use futures::StreamExt;
use indicatif::{ProgressBar, ProgressStyle};
use jiff::{SignedDuration, Timestamp};
use kube::{
    Api, Client, Config, ResourceExt,
    api::{DeleteParams, PostParams},
    config::KubeConfigOptions,
};
use kube_runtime::{WatchStreamExt, watcher};

use crate::{
    args::{ClusterArgs, Explain},
    error::CliError,
    output::Answer,
};

/// How long past a task's own deadline the operator is given to end it.
const PATIENCE: SignedDuration = SignedDuration::from_secs(30);

pub(crate) struct Cluster {
    tasks: Api<AiTask>,
}

impl Cluster {
    pub(crate) async fn connect(args: &ClusterArgs) -> Result<Self, CliError> {
        let config = match &args.context {
            Some(context) => {
                let options = KubeConfigOptions { context: Some(context.clone()), ..KubeConfigOptions::default() };
                Config::from_kubeconfig(&options).await.map_err(|error| error.to_string())
            }
            None => Config::infer()
                .await
                .map_err(|_| "set KUBECONFIG, or check `kubectl config current-context`".to_owned()),
        };
        let config = config.map_err(CliError::NoCluster)?;
        let namespace = args.namespace.clone().unwrap_or_else(|| config.default_namespace.clone());
        Ok(Self { tasks: Api::namespaced(Client::try_from(config)?, &namespace) })
    }

    pub(crate) async fn explain(&self, subject: ObjectSubject, explain: Explain) -> Result<Answer, CliError> {
        let prefix = format!("explain-{}-", subject.name.chars().filter(|c| *c != '.').take(40).collect::<String>());
        let max_duration = Some(Span::from_secs(explain.timeout.as_secs().unsigned_abs()));
        let spec = AiTaskSpec {
            type_: TaskType::FailureSummary,
            subject: Subject { object: Some(subject), named: None },
            question: explain.question,
            evidence: Vec::new(),
            budget: Some(Budget { max_duration, ..Budget::default() }),
        };
        let mut task = AiTask::new("", spec);
        (task.metadata.name, task.metadata.generate_name) = (None, Some(prefix));
        task.labels_mut().insert("ai.forgeyard.dev/created-by".to_owned(), "cli".to_owned());
        let task = self.tasks.create(&PostParams::default(), &task).await?;
        let name = task.name_any();
        tokio::select! {
            answer = self.follow(task) => answer,
            _ = tokio::signal::ctrl_c() => {
                // Deleting a task cancels it, so that nothing more is spent on an answer that nobody waits for.
                self.tasks.delete(&name, &DeleteParams::default()).await?;
                Err(CliError::Interrupted)
            }
        }
    }

    pub(crate) async fn show(&self, name: &str) -> Result<Answer, CliError> {
        self.follow(self.tasks.get(name.rsplit('/').next().unwrap_or(name)).await?).await
    }

    async fn follow(&self, mut task: AiTask) -> Result<Answer, CliError> {
        let name = task.name_any();
        let give_up_at = task
            .status
            .as_ref()
            .and_then(|status| status.deadline)
            .unwrap_or(Timestamp::now() + task.budget().duration())
            + PATIENCE;
        let mut progress = Progress::default();
        let mut changes = watcher::watch_object(self.tasks.clone(), &name).default_backoff().boxed();
        while !task.is_finished() {
            progress.say(task.succeeded().map_or("Waiting for the operator.", |condition| &condition.message));
            let left = give_up_at.duration_since(Timestamp::now()).max(PATIENCE).unsigned_abs();
            match tokio::time::timeout(left, changes.next()).await {
                Ok(Some(Ok(Some(changed)))) if changed.uid() == task.uid() => task = changed,
                Ok(Some(Ok(_))) => return Err(CliError::TaskDeleted(name)),
                // The watch tries again by itself. A read shows whether the trouble is one that will not pass.
                Ok(Some(Err(_))) => task = self.tasks.get(&name).await?,
                Ok(None) | Err(_) => return Err(CliError::TaskStuck(name)),
            }
        }
        let problem = task.succeeded().map(|condition| condition.reason.because(&condition.message));
        let status = task.status.unwrap_or_default();
        match (status.recommendation, problem) {
            (Some(recommendation), _) => Ok(Answer {
                recommendation,
                task: Some(name),
                context: status.context,
                usage: status.usage,
                attempts: status.attempts,
            }),
            (None, Some(problem)) => Err(CliError::TaskFailed { task: name, problem }),
            (None, None) => Err(CliError::TaskStuck(name)),
        }
    }
}

/// A spinner on a terminal, and otherwise a line for each change. Both go to stderr.
#[derive(Default)]
struct Progress {
    spinner: Option<ProgressBar>,
    last: String,
}

impl Progress {
    fn say(&mut self, message: &str) {
        let message = one_line(message, 300);
        if message == self.last {
            return;
        }
        if std::io::stderr().is_terminal() {
            self.spinner.get_or_insert_with(spinner).set_message(message.clone());
        } else {
            eprintln!("{message}");
        }
        self.last = message;
    }
}

fn spinner() -> ProgressBar {
    let style = ProgressStyle::with_template("{spinner} {elapsed:>3} {wide_msg}")
        .unwrap_or_else(|_| ProgressStyle::default_spinner());
    let spinner = ProgressBar::new_spinner().with_style(style);
    spinner.enable_steady_tick(Duration::from_millis(100));
    spinner
}
