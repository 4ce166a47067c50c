//! The TypeScript compiler, by itself and as webpack and Next.js run it.

use forgeyard_domain::recommendation::Cause;
use regex::regex;

use super::{
    Diagnosis, Tool,
    jest::stack,
    text::{bare, begins, indent, is_blank, join},
};
use crate::line::Line;

pub(super) const TOOL: Tool = Tool { triggers: &["error TS", "ERROR in ", "Type error: "], read };

fn read(line: Line) -> Option<Diagnosis> {
    let text = bare(line);
    if let Some(message) = text.strip_prefix("Type error: ") {
        let heading = line.previous()?;
        let (file, number) = place(bare(heading))?;
        return Some(error(line, message).through(Some(heading)).at(file, number));
    }
    if let Some((before, message)) = text.split_once("error TS") {
        let message = text.get(text.len() - message.len() - "TS".len()..).filter(|message| has_code(message))?;
        if before.is_empty() {
            return Some(error(line, message));
        }
        let (file, number) = place(before.strip_suffix(": ").or_else(|| before.strip_suffix(" - "))?)?;
        return Some(error(line, message).at(file, number));
    }
    let said = line.next().filter(|next| has_code(bare(*next)))?;
    let (file, number) = place(text)?;
    Some(error(said, bare(said)).through(Some(line)).at(file, number))
}

fn has_code(text: &str) -> bool {
    text.starts_with("TS") && regex!("^TS[0-9]+: ").is_match(text)
}

/// The `a.ts(1,2)` or `a.ts:1:2` that ends a text.
fn place(text: &str) -> Option<(&str, &str)> {
    let parts = regex!(r"([^ ]+)(?:\(([0-9]+),[0-9]+\)|:([0-9]+):[0-9]+)$").captures(text)?;
    Some((parts.get(1)?.as_str(), parts.get(2).or(parts.get(3))?.as_str()))
}

fn error(head: Line, said: &str) -> Diagnosis {
    let is_reason = |line: &Line| indent(*line) > indent(head) && !line.text().contains(" | ") && !is_head(*line);
    let reasons: Vec<_> = head.after().take_while(is_reason).collect();
    // Each reason explains the one before, so the last is the root.
    let root = reasons.last().copied();
    let message = join([said].into_iter().chain(root.map(bare)));
    Diagnosis::new(head, cause(said), &message).through(root).through(quoted(root.unwrap_or(head)))
}

fn is_head(line: Line) -> bool {
    line.text().contains("error TS")
}

/// The last line of the source that `--pretty` quotes.
fn quoted(after: Line) -> Option<Line> {
    let gap = after.next().filter(|line| is_blank(*line))?;
    let source = gap.after().take_while(|line| !is_blank(*line) && !is_head(*line));
    source.filter(|line| bare(*line).starts_with('~')).last()
}

fn cause(message: &str) -> Cause {
    if stack::lacks_package(message) || begins(message, "TS7016:|TS2688:") {
        Cause::Dependency
    } else if begins(message, "TS50|TS51|TS6046:|TS6053:|TS18003:") {
        Cause::Config
    } else {
        Cause::Code
    }
}

#[cfg(test)]
mod tests {
    use crate::tools::told;

    #[test]
    fn plain() {
        assert_eq!(
            told(include_str!("../../tests/logs/tsc.log")),
            [
                "Account Dependency 1-1 | ts/cart.ts:1 | TS2307: Cannot find module 'left-padd' or its \
                 corresponding type declarations.",
                "Account Code 2-4 | ts/cart.ts:4 | TS2322: Type '{ price: string; }' is not assignable to type \
                 'Item'. Type 'string' is not assignable to type 'number'.",
                "Account Code 5-5 | ts/cart.ts:5 | TS2551: Property 'prise' does not exist on type 'Item'. Did you \
                 mean 'price'?",
                "Account Config 6-6 | TS5058: The specified path does not exist: 'nowhere'."
            ]
        );
    }

    #[test]
    fn pretty() {
        assert_eq!(
            told(include_str!("../../tests/logs/tsc-pretty.log")),
            [
                "Account Dependency 1-4 | ts/cart.ts:1 | TS2307: Cannot find module 'left-padd' or its \
                 corresponding type declarations.",
                "Account Code 6-11 | ts/cart.ts:4 | TS2322: Type '{ price: string; }' is not assignable to type \
                 'Item'. Type 'string' is not assignable to type 'number'.",
                "Account Code 13-16 | ts/cart.ts:5 | TS2551: Property 'prise' does not exist on type 'Item'. Did \
                 you mean 'price'?"
            ]
        );
    }

    #[test]
    fn inside_bundlers() {
        let log = "
ERROR in ./src/cart.ts:3:7
TS2304: Cannot find name 'rate'.
    2 | let a;
Failed to compile.

./app/(shop)/page.tsx:5:9
Type error: Cannot find module './cart' or its corresponding type declarations.
";
        assert_eq!(
            told(log),
            [
                "Account Code 2-3 | ./src/cart.ts:3 | TS2304: Cannot find name 'rate'.",
                "Account Code 7-8 | ./app/(shop)/page.tsx:5 | Cannot find module './cart' or its corresponding type \
                 declarations."
            ]
        );
    }

    #[test]
    fn talk_of_errors_is_none() {
        let log = "
Found 0 errors. Watching for file changes.
  ✓ reports error TS2304: for unknown names
";
        assert_eq!(told(log), [""; 0]);
    }
}
