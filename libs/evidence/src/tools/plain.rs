use super::Tool;

pub(super) const TOOL: Tool = Tool { triggers: &[], read: |_| None };
