//! The `forgeyard` command. It acts with the caller's credentials, and has no rights of its own.

mod agent;
mod args;
mod audit;
mod completions;
mod doctor;
mod enable;
mod error;
mod eval;
mod files;
mod local;
mod mcp;
mod output;
mod progress;
mod purge;
mod recommendations;
mod records;
#[cfg(test)]
mod reference;
mod repeats;
mod runs;
mod studies;
mod tasks;
mod ui;

use std::process::ExitCode;

use clap::Parser;
use forgeyard_crds::Control;
use forgeyard_domain::{lifecycle::Action, text::printable};

use self::{
    args::{
        AiCommand, Args, Audit, ClusterArgs, Explain, Forgeyard, Recommendations, RedactionArgs, StudyCommand,
        cluster_subject,
    },
    error::CliError,
    output::{Answer, Format, Preview, print},
};

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let Forgeyard::Ai(args) = Forgeyard::parse();
    // Fails only if a provider is already in place.
    let _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
    match run(args).await {
        Ok(()) => ExitCode::SUCCESS,
        Err(CliError::Output(error)) if error.kind() == std::io::ErrorKind::BrokenPipe => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {}", printable(&error.to_string()));
            ExitCode::from(error.exit_code())
        }
    }
}

async fn run(Args { command, output: format, cluster: args }: Args) -> Result<(), CliError> {
    // Before anything is done, so that no decision or purge goes unreported.
    let is_list = matches!(
        command,
        AiCommand::Usage(_)
            | AiCommand::Audit(Audit::List { .. } | Audit::Verify { .. })
            | AiCommand::Recommendations(Recommendations::List { .. })
    );
    if format == Format::Csv && !is_list {
        return Err(CliError::Usage(
            "-o csv is for usage, audit list, audit verify and recommendations list".to_owned(),
        ));
    }
    let may_draft = match &command {
        AiCommand::Study(study) => {
            matches!(**study, StudyCommand::OptimizePipeline { .. } | StudyCommand::MigrateAssist { .. })
        }
        AiCommand::Recommendations(asked) => matches!(asked, Recommendations::Show { .. } | Recommendations::Apply(_)),
        other => matches!(other, AiCommand::Fix(_)),
    };
    if format == Format::Draft && !may_draft {
        return Err(CliError::Usage(
            "-o draft is for optimize-pipeline, migrate-assist, fix, recommendations show and recommendations apply"
                .to_owned(),
        ));
    }
    if args.all_namespaces
        && !is_list
        && !matches!(command, AiCommand::Audit(_) | AiCommand::Purge(_) | AiCommand::Doctor(_))
    {
        return Err(CliError::Usage("this command is about one namespace: pass -n, not -A".to_owned()));
    }
    let connect = || args.connect();
    match command {
        AiCommand::ExplainFailure(asked) => print(&explain(*asked, &args).await?, format),
        AiCommand::ExplainRun(asked) => print(&runs::explain(*asked, &args).await?, format),
        AiCommand::Study(asked) => print(&studies::run(*asked, &args).await?, format),
        AiCommand::Investigate(asked) => agent::investigate(&connect().await?, *asked, format).await,
        AiCommand::Bisect(asked) => agent::bisect(&connect().await?, *asked, format).await,
        AiCommand::Fix(asked) => agent::fix(&connect().await?, *asked, format).await,
        AiCommand::Approve(asked) => print(&agent::answer(&connect().await?, asked, Action::Approve).await?, format),
        AiCommand::Deny(asked) => print(&agent::answer(&connect().await?, asked, Action::Deny).await?, format),
        AiCommand::Pause(it) => print(&agent::control(&connect().await?, &it.run, Control::Pause).await?, format),
        AiCommand::Resume(it) => print(&agent::control(&connect().await?, &it.run, Control::Run).await?, format),
        AiCommand::Cancel(it) => print(&agent::control(&connect().await?, &it.run, Control::Cancel).await?, format),
        AiCommand::Preview(asked) => {
            let redactor = files::redactor(&asked.evidence.redaction, [])?;
            let bundle = files::bundle(&asked.files, &asked.evidence, &redactor, asked.max_bytes as usize)?;
            print(&Preview::of(bundle), format)
        }
        AiCommand::Redact(asked) => files::redact(&asked),
        AiCommand::Recommendations(asked) => recommendation(asked, &args, format).await,
        AiCommand::Eval(asked) => eval::run(*asked, &args, format).await,
        AiCommand::Replay(asked) => print(&repeats::replay(&connect().await?, &args, asked).await?, format),
        AiCommand::Usage(asked) => print(&records::usage(&connect().await?, &args, asked).await?, format),
        AiCommand::Audit(asked) => audit::run(&connect().await?, &args, asked, format).await,
        AiCommand::Purge(asked) => purge::run(&args, asked, format).await,
        AiCommand::Ui(asked) => ui::serve(&args, asked).await,
        AiCommand::Doctor(asked) => doctor::run(&args, asked, format).await,
        AiCommand::Mcp(asked) => mcp::serve(&args, *asked).await,
        AiCommand::Completions(asked) => completions::print(asked.shell),
        AiCommand::Enable(asked) => print(&enable::run(&args, asked).await?, format),
    }
}

async fn recommendation(asked: Recommendations, args: &ClusterArgs, format: Format) -> Result<(), CliError> {
    let cluster = args.connect().await?;
    let (action, asked, rating) = match asked {
        Recommendations::List { state } => {
            return print(&recommendations::list(&cluster, args.all_namespaces, state).await?, format);
        }
        Recommendations::Show { task } => return print(&tasks::show(&cluster, &task).await?, format),
        Recommendations::Accept(asked) => (Action::Accept, asked, None),
        Recommendations::Reject(asked) => (Action::Reject, asked, None),
        Recommendations::Apply(asked) => (Action::Apply, asked, None),
        Recommendations::Feedback { decide, rating } => (Action::Feedback, decide, Some(rating)),
    };
    print(&recommendations::decide(&cluster, action, asked, rating).await?, format)
}

async fn explain(mut asked: Explain, args: &ClusterArgs) -> Result<Answer, CliError> {
    let refuse = |why: &str| Err(CliError::Usage(why.to_owned()));
    let mut objects: Vec<_> = asked.subjects.iter().filter_map(|subject| cluster_subject(subject)).collect();
    asked.subjects.retain(|subject| cluster_subject(subject).is_none());
    let has_files = !asked.subjects.is_empty() || asked.evidence.guidance.is_some();
    let is_tuned = !asked.evidence.baseline.is_empty() || asked.evidence.redaction != RedactionArgs::default();
    match objects.pop() {
        None if !asked.upload && asked.inquiry.data_class.is_empty() => local::explain(asked).await,
        None if !asked.upload => refuse("--data-class is for a cluster: add --upload"),
        Some(_) if !objects.is_empty() || has_files && !asked.upload => {
            refuse("pass one cluster object by itself, or only files. With --upload, files can go with one")
        }
        _ if asked.model.api.is_some() || is_tuned => refuse(
            "--baseline and the redaction and model flags are for files. In a cluster, its routes and rules decide",
        ),
        object => tasks::explain(&args.connect().await?, object, asked).await,
    }
}
