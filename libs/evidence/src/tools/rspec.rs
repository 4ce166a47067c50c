//! RSpec, with Minitest and RuboCop beside it.

use forgeyard_domain::recommendation::Cause;
use regex::regex;

use super::{
    Diagnosis, Role, Tool,
    text::{bare, begins, block, holds, indent, is_blank, is_number, join, numbered},
};
use crate::line::Line;

pub(super) const TOOL: Tool = Tool {
    triggers: &[
        "Failure/Error:",
        "An error occurred while loading ",
        "An error occurred in a",
        "rspec ./",
        "rspec './",
        "#test_",
        ": C: ",
        ": W: ",
        ": E: ",
        ": F: ",
    ],
    read,
};

fn read(line: Line) -> Option<Diagnosis> {
    let text = bare(line);
    if text.contains("Failure/Error:") {
        example(line)
    } else if begins(text, "An error occurred while loading |An error occurred in a") {
        outside_examples(line)
    } else if let Some(command) = text.strip_prefix("rspec ") {
        rerun(line, command)
    } else {
        minitest(line).or_else(|| offense(line))
    }
}

/// The file and line of `# ./a.rb:3:in 'f'`, with or without its mark.
fn frame(line: Line<'_>) -> Option<(&str, &str)> {
    let text = bare(line).trim_start_matches("# ");
    let (file, number) = text.split(":in ").next()?.rsplit_once(':')?;
    (is_number(number) && !holds(file, ": | => ") && (text.contains(":in ") || file.ends_with(".rb")))
        .then(|| (file.trim_start_matches("./"), number))
}

fn placed(found: Diagnosis, body: &[Line]) -> Diagnosis {
    let mut frames = body.iter().filter_map(|line| frame(*line));
    match frames.find(|(file, _)| !holds(file, "/gems/|/lib/ruby/|vendor/bundle|<internal:")) {
        Some((file, line)) => found.at(file, line),
        None => found,
    }
}

fn example(source: Line) -> Option<Diagnosis> {
    // A pending example has its reason under its title, so this finds none.
    let head = source.before().take(3).find(|line| !is_blank(*line) && !bare(*line).starts_with("Got "))?;
    let name = numbered(head)?;
    // The lines of a diff or of a string in a message may be anywhere.
    let mut body = block(source, |line| {
        let is_next = indent(line) == indent(head) && numbered(line).is_some();
        !is_next && !begins(line.text(), "Finished in |Failed examples:|Top ")
    });
    body.truncate(body.iter().rposition(|line| indent(*line) > indent(head)).map_or(0, |last| last + 1));
    Some(told_below(source, &body, Cause::Test).of_test(name).through(Some(head)))
}

/// What follows `Failure/Error:`.
fn told_below(source: Line, body: &[Line], cause: Cause) -> Diagnosis {
    let said: Vec<_> = body.iter().copied().take_while(|line| frame(*line).is_none()).collect();
    // Source of several lines is quoted below the label, up to a gap.
    let adjacent = said.iter().zip(source.index + 1..).take_while(|(line, index)| line.index == *index).count();
    let quoted = if source.text().ends_with("Failure/Error:") && adjacent < said.len() { adjacent } else { 0 };
    let said = said.get(quoted..).unwrap_or_default();
    let is_marked = |line: &Line| line.next().is_some_and(|next| bare(next).starts_with('^'));
    let words = said.iter().take_while(|line| !is_marked(line)).map(|line| bare(*line));
    let message = join(words.take_while(|text| !begins(text, "(compared using|Diff:|Shared Example Group")));
    let key = said.first().copied().unwrap_or(source);
    let found = Diagnosis::new(key, cause, if message.is_empty() { bare(source) } else { &message });
    placed(found.through(Some(source)).through(body.last().copied()), body)
}

fn outside_examples(head: Line) -> Option<Diagnosis> {
    let mut near = head.after().take(8).take_while(|line| !line.text().starts_with("An error occurred"));
    let source = near.find(|line| line.text().starts_with("Failure/Error:"))?;
    let mut body = block(source, |line| !begins(line.text(), "An error occurred|Finished in |No examples found"));
    if let Some(first) = body.iter().position(|line| line.text().starts_with("# ")) {
        body.truncate(first + body.iter().skip(first).take_while(|line| begins(line.text(), "#")).count());
    }
    let mut found = told_below(source, &body, Cause::Code).through(Some(head));
    // A path is the project's own, and a bare name is a gem's.
    if found.message.split_once("cannot load such file -- ").is_some_and(|(_, name)| !begins(name, "/|.")) {
        found.cause = Cause::Dependency;
    }
    Some(found)
}

fn rerun(line: Line, command: &str) -> Option<Diagnosis> {
    let (place, name) = command.split_once(" # ")?;
    let place = place.trim_matches('\'').strip_prefix("./")?;
    // An example that shares its line is given by position instead.
    let (file, number) = place.split_once('[').map(|(file, _)| (file, "")).or_else(|| place.rsplit_once(':'))?;
    Some(Diagnosis::new(line, Cause::Test, "Failed example").of_test(name).at(file, number).being(Role::Mention))
}

fn minitest(title: Line) -> Option<Diagnosis> {
    let text = title.text().strip_suffix(':').filter(|text| text.contains("#test_"))?;
    let label =
        title.previous().filter(|line| matches!(numbered(*line).unwrap_or(bare(*line)), "Failure:" | "Error:"))?;
    let body: Vec<_> = title.after().take_while(|line| !is_blank(*line)).collect();
    let message = join(body.iter().take_while(|line| frame(**line).is_none()).map(|line| bare(*line)));
    let found =
        Diagnosis::new(*body.first()?, Cause::Test, &message).through(Some(label)).through(body.last().copied());
    let Some((name, place)) = text.strip_suffix(']').and_then(|text| text.rsplit_once(" [")) else {
        return Some(placed(found.of_test(text), &body));
    };
    let (file, line) = place.rsplit_once(':')?;
    Some(found.of_test(name).at(file, line))
}

/// RuboCop fails on an offense of any of these severities, unless it corrected it.
fn offense(head: Line) -> Option<Diagnosis> {
    let offense = regex!(r"^([^ :]+):([0-9]+):[0-9]+: [CWEF]: (?:\[Correctable\] )?([^\[].*)");
    let parts = offense.captures(head.text())?;
    let cause = if parts[3].starts_with("Lint/Syntax") { Cause::Code } else { Cause::Lint };
    let carets = head.after().nth(1).filter(|line| bare(*line).starts_with('^'));
    Some(Diagnosis::new(head, cause, &parts[3]).at(&parts[1], &parts[2]).through(carets))
}

#[cfg(test)]
mod tests {
    use crate::tools::told;

    #[test]
    fn failures_and_the_list_to_rerun() {
        assert_eq!(
            told(include_str!("../../tests/logs/rspec.log")),
            [
                "Account Test 15-22 | Cart adds tax | spec/cart_spec.rb:3 | expected: 12 got: 10",
                "Account Test 24-31 | Cart names the receipt | lib/cart.rb:3 | KeyError: key not found: :id",
                "Account Test 33-42 | Cart is tidy | spec/cart_spec.rb:6 | expected `10.odd?` to be truthy, got false",
                "Mention Test 49-49 | Cart adds tax | spec/cart_spec.rb:3 | Failed example",
                "Mention Test 50-50 | Cart names the receipt | spec/cart_spec.rb:4 | Failed example",
                "Mention Test 51-51 | Cart is tidy | spec/cart_spec.rb:5 | Failed example"
            ]
        );
    }

    #[test]
    fn files_that_do_not_load() {
        assert_eq!(
            told(include_str!("../../tests/logs/rspec-load.log")),
            [
                "Account Dependency 2-9 | spec/missing_spec.rb:1 | LoadError: cannot load such file -- left_padd",
                "Account Code 11-20 | spec/stock_spec.rb:2 | NameError: uninitialized constant Stock"
            ]
        );
    }

    #[test]
    fn pending_examples_are_no_failures() {
        assert_eq!(told(include_str!("../../tests/logs/rspec-green.log")), [""; 0]);
    }

    #[test]
    fn minitest_failures_and_errors() {
        assert_eq!(
            told(include_str!("../../tests/logs/minitest.log")),
            [
                "Account Test 15-18 | CartTest#test_tax | test/cart_test.rb:4 | Expected: 12 Actual: 10",
                "Account Test 20-25 | CartTest#test_receipt | /build/shop/lib/cart.rb:3 | KeyError: key not found: \
                 :id"
            ]
        );
    }

    #[test]
    fn rubocop_offenses() {
        assert_eq!(
            told(include_str!("../../tests/logs/rubocop.log")),
            [
                "Account Lint 6-8 | lib/tax.rb:2 | Lint/UselessAssignment: Useless assignment to variable - x.",
                "Account Lint 9-11 | lib/tax.rb:2 | Style/StringLiterals: Prefer single-quoted strings when you \
                 don't need string interpolation or special symbols."
            ]
        );
    }

    #[test]
    fn long_source_and_gems_are_passed_over() {
        let log = "
  1) Cart pays
     Failure/Error:
       cart.pay(
         card)

     Timeout::Error:
       execution expired
     # /usr/local/bundle/gems/pay-1.0/lib/pay.rb:8:in 'Pay#call'
     # ./lib/cart.rb:7:in 'Cart#pay'

Finished in 1 second
rspec './spec/cart_spec.rb[1:2]' # Cart pays
";
        assert_eq!(
            told(log),
            [
                "Account Test 2-10 | Cart pays | lib/cart.rb:7 | Timeout::Error: execution expired",
                "Mention Test 13-13 | Cart pays | spec/cart_spec.rb | Failed example"
            ]
        );
    }
}
