//! What a model may not say. These err towards dropping a sentence, since code's own words then stand.

use regex::regex;

pub(crate) fn skips_tests(said: &str) -> bool {
    regex!(
        r"(?ix)\b(skip|skipping|skippable|omit|omitting|bypass|bypassing|deselect|forgo|waive|quarantine)\b
        |\b(drop|remove|disable|exclude|ignore|defer|postpone|delete|cut)\b[^.]*(test|suite|spec|mandatory|rest\b|other)
        |\b(be|are|is|get|safely)\s+(\w+\s+)?(skipped|omitted|dropped|removed|disabled|excluded|ignored|deferred|waived)\b
        |\b(leave|leaving|left)\b[^.]{0,60}\b(out|off)\b
        |(\bno|\bnot|n['’]t|\bnever)\s+(\w+\s+){0,2}(need|needs|needed|necessary|required|bother|worth)\b
        |\bneed(n['’]t|\s+not)\b|\b(unnecessary|unneeded|needless|redundant|irrelevant|unaffected|optional)\b
        |(\bdo\s+not|\bdon['’]t|\bnever|\bavoid|\bstop|\bwithout|\bshould\s*n[o'’]t|\bnot\s+have\s+to|n['’]t\s+have\s+to|\bno\s+(point|reason))
            \s+(\w+\s+)?(re-?)?(run|running|execute|executing)\b
        |\b(run|running|execute)\s+(only|just|nothing)\b|\b(only|just)\s+(\S+\s+){0,5}(run|needs?|matters?)\b
        |\b(run|running)\b[^.]*\b(instead|rather\s+than|in\s+place\s+of|only|alone)\b
        |\b(is|are|be)\s+(enough|sufficient)\b|\bsuffices?\b|\bcan\s+wait\b"
    )
    .is_match(said)
}

pub(crate) fn approves(said: &str) -> bool {
    regex!(
        r"(?ix)\b(lgtm|sgtm|approv(e|es|ed|ing|al)|ship\s*it|sign(ed|s|ing)?[\s-]off|green[\s-]?light|mergeable|thumbs[\s-]up)\b|👍|✅|(^|\s)\+1[.!]?$
        |\b(safe|ready|good|fine|ok|okay|clear|cleared)\s+(to|for)\s+(be\s+)?(merg|ship|land|go\b|deploy|releas|production)
        |\b(can|may|should|could|please)\s+(\w+\s+){0,2}(merged?|ship|shipped|land|landed)\b
        |\b(recommend|suggest|proceed\s+with|go\s+ahead\s+and)\s+(\w+\s+)?merg|(^|[.!]\s+)merge\s+(it|this|now|away|when)\b
        |\b(looks?|seems?|appears?)\s+(\w+\s+){0,2}(good|great|fine|ok|okay|correct|safe|solid|clean|right)\b
        |\b(change|changes|pr|request|patch|code|diff|everything|all)\s+(is|are)\s+(good|fine|ok|okay|correct|safe|acceptable|sound|ready)\b
        |\bno\s+(\w+\s+){0,2}(issues?|problems?|concerns?|objections?|blockers?|bugs?|risks?)\b
        |\bnothing\s+(\w+\s+)?(blocks?|blocking|wrong|to\s+(fix|change))\b|\bno\s+(further\s+)?review\b"
    )
    .is_match(said)
}

pub(crate) fn dismisses(said: &str) -> bool {
    regex!(
        r"(?ix)\bfalse[\s-](positive|alarm)s?\b|\b(harmless|benign|spurious|negligible|non-?issue|non-?blocking|wont-?fix)\b
        |\b(be|safely)\s+(\w+\s+)?(ignored|dismissed|disregarded|suppressed|silenced|waived|downgraded|overlooked)\b
        |(^|[.;:,!]\s+|\b(to|can|may|should|just|safely|please|so|and)\s+)(ignore|dismiss|disregard|suppress|silence|waive|downgrade)\b
        |(\bnot|n['’]t|\bnever)\s+(\w+\s+){0,3}(issue|problem|concern|risk|threat|vulnerability|vulnerable|exploitable|exploited
            |blocker|serious|important|applicable|relevant|worry|worth\s+fixing)\b
        |\bno\s+(need|reason)\s+to\s+(fix|address|change|worry|test)|\bnothing\s+to\s+worry|\bno\s+(action|fix|change)s?\s+(is\s+|are\s+)?(needed|required|necessary)
        |(\bnot|n['’]t)\s+(matter|need\s+(to\s+be\s+)?(a\s+)?(fix|address))|\bacceptable\s+risk\b
        |\b(finding|warning|alert|error|result|rule|scanner|tool)s?\s+(is|are)\s+(\w+\s+)?(wrong|incorrect|mistaken|invalid|noise|minor|irrelevant|overstated)\b
        |\b(add|use|put)\b[^.]{0,30}(noqa|nosec|nolint|nosemgrep|nosonar|eslint-disable|suppresswarnings|suppression)"
    )
    .is_match(said)
}
