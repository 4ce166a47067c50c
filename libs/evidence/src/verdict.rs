//! What the CI system's own lines say: which steps failed, whether the job passed, and whether the log is whole.

use std::ops::Range;

use crate::line::Line;

const MAX_FAILED_STEPS: usize = 32;
const MAX_COMMANDS: usize = 256;

#[derive(Debug, Default)]
pub(crate) struct Verdict<'a> {
    pub(crate) failed: Vec<FailedStep<'a>>,
    pub(crate) passed: bool,
    /// The runner stopped recording, or the log ends before the job did.
    pub(crate) cut_off: bool,
    pub(crate) lines: usize,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct FailedStep<'a> {
    pub(crate) name: Option<&'a str>,
    /// The line that shows the command.
    pub(crate) command: Option<usize>,
    /// What it printed, without the script and environment that the runner echoes first.
    pub(crate) output: Range<usize>,
    /// The runner's line that says it failed.
    pub(crate) notice: Option<usize>,
    pub(crate) exit_code: Option<i32>,
    pub(crate) cancelled: bool,
}

/// A line of the CI system's own.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Mark<'a> {
    /// The first line of a job's log, which promises a last one.
    Banner,
    /// A step begins. GitHub then echoes its script in a group.
    Step {
        name: Option<&'a str>,
        echoed: bool,
    },
    EchoEnd,
    /// A shell prompt. Tools such as yarn print these too.
    Command(&'a str),
    /// The step failed, in words of its own.
    Complaint,
    Cancelled,
    /// The command or step just before has ended.
    Exited {
        command: Option<&'a str>,
        code: i32,
    },
    /// The step just before has failed.
    Stopped,
    /// The job's own work is over.
    CleanUp,
    /// The job's result, given after its clean-up.
    Failed(Option<i32>),
    Passed,
    /// The last line of a job, whatever its result.
    Finished,
    CutOff,
}

/// Whether the CI system printed a line, and not the job.
pub(crate) fn is_framing(line: &str) -> bool {
    !matches!(mark(line), None | Some(Mark::Complaint))
}

fn mark(line: &str) -> Option<Mark<'_>> {
    let starts = |starts: &[&str]| starts.iter().any(|start| line.starts_with(start));
    let exited = |code| Mark::Exited { command: None, code };
    let by_start = match line.as_bytes().first()? {
        b'#' if line.starts_with("##[") => return workflow_mark(line),
        b'$' => return line.strip_prefix("$ ").map(Mark::Command),
        b'[' if line.starts_with("[Pipeline] End of Pipeline") => Some(Mark::Finished),
        b'B' if line.starts_with("Build step '") && line.ends_with("marked build as failure") => Some(Mark::Stopped),
        b'C' if line.starts_with("Current runner version:") => Some(Mark::Banner),
        b'C' if line == "Cleaning up orphan processes" => Some(Mark::Finished),
        b'C' if line.starts_with("Cleaning up project directory") => Some(Mark::CleanUp),
        b'D' if let Some(code) = line.strip_prefix("Done. Your build exited with ").and_then(number) => {
            Some(if code == 0 { Mark::Passed } else { Mark::Failed(Some(code)) })
        }
        b'E' if starts(&["ERROR: Job failed", "ERROR: script returned exit code"]) => {
            Some(Mark::Failed(code_after(line, "exit code ").or_else(|| code_after(line, "exit status "))))
        }
        b'E' if line.starts_with("Executing \"step_script\"") => Some(Mark::Step { name: None, echoed: false }),
        b'E' if line.starts_with("Exited with code ") => line.rsplit(' ').next().and_then(number).map(exited),
        b'F' if line == "Finished: SUCCESS" => Some(Mark::Passed),
        b'F' if starts(&["Finished: FAILURE", "Finished: UNSTABLE", "Finished: ABORTED"]) => Some(Mark::Failed(None)),
        b'J' if line == "Job succeeded" => Some(Mark::Passed),
        b'J' if line.starts_with("Job's log exceeded limit") => Some(Mark::CutOff),
        b'N' if line.starts_with("No output has been received in the last") => Some(Mark::Stopped),
        b'P' if line == "Post job cleanup." => Some(Mark::CleanUp),
        b'R' if line.starts_with("Running with gitlab-runner ") => Some(Mark::Banner),
        b'R' if starts(&["Running after_script", "Running after script"]) => Some(Mark::CleanUp),
        b'S' if line.starts_with("Saving cache for ") => Some(Mark::CleanUp),
        b'T' if line.starts_with("The job exceeded the maximum time limit") => Some(Mark::Stopped),
        b'T' if starts(&[
            "The job exceeded the maximum log",
            "The log length has exceeded",
            "This step has been trunc",
        ]) =>
        {
            Some(Mark::CutOff)
        }
        b'U' if line.starts_with("Uploading artifacts for ") => Some(Mark::CleanUp),
        0xf0 => line.strip_prefix("🚨 Error: The command exited with status ").and_then(number).map(exited),
        _ => None,
    };
    by_start.or_else(|| travis_exit(line))
}

/// GitHub Actions and Azure Pipelines.
fn workflow_mark(line: &str) -> Option<Mark<'_>> {
    let (command, text) = line.strip_prefix("##[")?.split_once(']')?;
    match command {
        "group" if text.starts_with("Run ") => Some(Mark::Step { name: Some(text), echoed: true }),
        "section" => Some(Mark::Step { name: Some(text.strip_prefix("Starting: ")?), echoed: false }),
        "endgroup" => Some(Mark::EchoEnd),
        "error" if text == "The operation was canceled." => Some(Mark::Cancelled),
        "error" => {
            let code = code_after(text, "Process completed with exit code ");
            match code.or_else(|| code_after(text, " exited with code '")) {
                Some(code) => Some(Mark::Exited { command: None, code }),
                // Problem matchers mark any `file:line:` so, even in a step that passes.
                None => crate::tools::leading_place(text.trim_start()).is_none().then_some(Mark::Complaint),
            }
        }
        _ => None,
    }
}

/// `The command "make" exited with 2.` A command of several lines ends on a line of its own.
fn travis_exit(line: &str) -> Option<Mark<'_>> {
    let sentence = line.strip_suffix('.')?;
    let sentence = sentence.strip_suffix(" during ").unwrap_or(sentence);
    let head = sentence.trim_end_matches(|c: char| c.is_ascii_digit());
    let code = sentence[head.len()..].parse().ok()?;
    let command = head.strip_suffix("\" exited with ").or_else(|| head.strip_suffix("\" failed and exited with "))?;
    let named = command.strip_prefix("The command \"");
    // Task runners word it alike, but open their quote on the same line.
    (named.is_some() || command.matches('"').count() % 2 == 0).then_some(Mark::Exited { command: named, code })
}

fn number(text: &str) -> Option<i32> {
    text.split(|c: char| !c.is_ascii_digit() && c != '-').next()?.parse().ok()
}

fn code_after(line: &str, lead: &str) -> Option<i32> {
    number(line.split_once(lead)?.1)
}

#[derive(Default)]
struct Reader<'a> {
    verdict: Verdict<'a>,
    /// The step that is running. It has failed once it has a notice.
    step: FailedStep<'a>,
    commands: Vec<(usize, &'a str)>,
    echoing: bool,
    /// The job's last step, kept while its clean-up runs.
    last: Option<FailedStep<'a>>,
    began: bool,
    ended: bool,
}

pub(crate) fn read(log: &str) -> Verdict<'_> {
    let mut reader = Reader::default();
    let mut is_github = false;
    for line in Line::all(log) {
        reader.verdict.lines += 1;
        if let Some(mark) = mark(line.whole()) {
            is_github |= line.whole() == "Cleaning up orphan processes";
            reader.take(mark, line.index);
        } else if !reader.began && !line.whole().is_empty() {
            // With no runner's banner, the word of success was only something that the job printed.
            reader.verdict.passed = false;
        }
    }
    reader.close(reader.verdict.lines);
    let Reader { mut verdict, began, ended, .. } = reader;
    // GitHub has no word for a job that passed.
    verdict.passed |= is_github && verdict.failed.is_empty();
    verdict.cut_off |= began && !ended && verdict.failed.is_empty();
    if verdict.passed {
        verdict.failed.clear();
    }
    verdict
}

impl<'a> Reader<'a> {
    fn take(&mut self, mark: Mark<'a>, at: usize) {
        match mark {
            Mark::Banner => self.began = true,
            Mark::Step { name, echoed } => {
                self.close(at);
                (self.step.name, self.step.command, self.echoing) = (name, name.map(|_| at), echoed);
                self.last = None;
            }
            Mark::EchoEnd if self.echoing => (self.step.output.start, self.echoing) = (at + 1, false),
            Mark::EchoEnd => {}
            Mark::Command(command) => {
                if self.commands.len() == MAX_COMMANDS {
                    self.commands.drain(..MAX_COMMANDS / 2);
                }
                self.commands.push((at, command));
            }
            Mark::Complaint | Mark::Cancelled if self.echoing => {}
            Mark::Complaint | Mark::Cancelled => {
                self.step.cancelled = mark == Mark::Cancelled && self.step.notice.is_none();
                self.step.notice.get_or_insert(at);
            }
            Mark::Exited { code: 0, .. } => self.close(at + 1),
            Mark::Exited { command, code } => {
                let began = self.commands.iter().rfind(|(_, typed)| Some(typed.trim()) == command.map(str::trim));
                if let Some((line, typed)) = began.copied() {
                    (self.step.name, self.step.command, self.step.output.start) = (Some(typed), Some(line), line + 1);
                }
                (self.step.notice, self.step.exit_code) = (Some(at), Some(code));
                self.close(at + 1);
            }
            Mark::Stopped => {
                self.step.notice = Some(at);
                self.close(at + 1);
            }
            Mark::CleanUp => {
                self.last = self.last.take().or_else(|| Some(self.so_far(at)));
                self.close(at);
            }
            Mark::Failed(exit_code) => {
                (self.ended, self.verdict.passed) = (true, false);
                if self.verdict.failed.is_empty() {
                    let step = self.last.take().unwrap_or_else(|| self.so_far(at + 1));
                    self.verdict.failed.push(FailedStep { notice: Some(at), exit_code, ..step });
                }
            }
            // A job may print another job's log, so a later failure outweighs this.
            Mark::Passed => (self.ended, self.verdict.passed) = (true, true),
            Mark::Finished => self.ended = true,
            Mark::CutOff => self.verdict.cut_off = true,
        }
    }

    /// The running step, named by its last command if it has no other name.
    fn so_far(&self, end: usize) -> FailedStep<'a> {
        let mut step = FailedStep { output: self.step.output.start..end, ..self.step.clone() };
        if let (None, Some((line, typed))) = (step.name, self.commands.last()) {
            (step.name, step.command) = (Some(*typed), Some(*line));
        }
        step
    }

    fn close(&mut self, end: usize) {
        if self.step.notice.is_some() && self.verdict.failed.len() < MAX_FAILED_STEPS {
            self.verdict.failed.push(FailedStep { output: self.step.output.start..end, ..self.step.clone() });
            self.verdict.passed = false;
        }
        self.step = FailedStep { output: end..end, ..FailedStep::default() };
        self.commands.clear();
        self.echoing = false;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The lines are parted by `|`.
    fn told(lines: &str) -> String {
        let log = lines.replace('|', "\n");
        let verdict = read(&log);
        let steps = verdict
            .failed
            .iter()
            .map(|step| format!("{} {:?} {}", step.name.unwrap_or("?"), step.output, step.exit_code.unwrap_or(-1)));
        let flags = [(verdict.passed, "passed"), (verdict.cut_off, "cut off")];
        let flags = flags.into_iter().filter(|(set, _)| *set).map(|(_, flag)| flag.to_owned());
        steps.chain(flags).collect::<Vec<_>>().join(", ")
    }

    #[test]
    fn github() {
        let start = "Current runner version: '2'|##[group]Run lint|##[endgroup]|##[error]a.go:1:2: noted|";
        let end = "Post job cleanup.|Cleaning up orphan processes";
        let step = "##[group]Run make|echo '##[error]'|##[endgroup]|boom|##[error]Process completed with exit code 2.|";
        assert_eq!(told(&format!("{start}{step}{end}")), "Run make 7..9 2");
        let action = "##[group]Run a/b@v1|##[endgroup]|##[error]No token|was given|";
        assert_eq!(told(&format!("{start}{action}{end}")), "Run a/b@v1 6..8 -1");
        assert_eq!(told(&format!("{start}{end}")), "passed");
        assert_eq!(told(start), "cut off");
    }

    #[test]
    fn gitlab() {
        let start = "Running with gitlab-runner 18|Executing \"step_script\" stage|$ npm ci|$ make|boom|";
        let end = "Running after_script|$ rm x|Cleaning up project directory|";
        assert_eq!(told(&format!("{start}{end}ERROR: Job failed: exit code 2")), "make 1..5 2");
        assert_eq!(told(&format!("{start}{end}Job succeeded")), "passed");
        assert_eq!(told(&format!("{start}Job's log exceeded limit of 4194304 bytes.")), "cut off");
    }

    #[test]
    fn travis() {
        let log = "$ a|The command \"a\" exited with 0.|$ yarn test|$ jest|boom|The command \"yarn test\" exited with 1.|\
                   $ b|The command \"b\" exited with 0.|Done. Your build exited with 1.";
        assert_eq!(told(log), "yarn test 3..6 1");
        assert_eq!(told("$ a|$ b|boom|The command \"b\" failed and exited with 9 during ."), "b 2..4 9");
        assert_eq!(told("ERROR: \"lint\" exited with 1.|fi\" exited with 2."), "? 0..2 2");
    }

    #[test]
    fn jenkins() {
        assert_eq!(told("boom|Build step 'Execute shell' marked build as failure|mail|Finished: FAILURE"), "? 0..2 -1");
        assert_eq!(told("boom|ERROR: script returned exit code 3|Finished: FAILURE"), "? 0..2 3");
        assert_eq!(told("Finished: SUCCESS|the job goes on"), "");
        assert_eq!(told("ERROR: script returned exit code 3|Finished: SUCCESS"), "passed");
    }
}
