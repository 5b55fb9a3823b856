//! Tells what the user typed from what they pasted and what a program added, by the agents' own marks.

use super::claude;
use crate::store::journal::{Origin, What};

const REQUEST_HEADING: &str = "## My request for Codex:";

/// What the user meant by a prompt, or `None` for text that a machine put in the user's place.
pub fn request(prompt: &str) -> Option<What> {
    const MACHINE: &[&str] = &[
        "<task-notification",
        "<local-command-",
        "<bash-",
        "<teammate-message",
        "<user-prompt-submit-hook",
        "<environment_context",
        "<user_instructions",
        "<turn_aborted",
        "<subagent_notification",
        "<session_context",
        "<system_notification",
        "<ctx-",
        "<skill>",
        "[Request interrupted",
        "Caveat: The messages below",
        "Operation stopped by hook",
        "Stop hook feedback",
        "Unknown skill:",
        "Unknown slash command",
        "# AGENTS.md instructions",
        "This session is being continued",
    ];
    const ADDED: &[&str] = &["system-reminder", "ide_opened_file", "system_instruction", "hook_context"];
    // Gemini adds the files that were named with `@`.
    let prompt =
        prompt.split_once("--- Content from referenced files ---").map_or(prompt, |(typed, _)| typed);
    // Copilot CLI puts its instructions for plan mode first.
    let planned = prompt
        .strip_prefix("[[PLAN]]")
        .map(|rest| rest.split_once("\n\nMy request: ").map_or(rest, |(_, typed)| typed));
    let prompt = planned.unwrap_or(prompt);
    let mut text = without_ide_wrapper(prompt).unwrap_or_else(|| with_pastes_marked(prompt));
    for tag in ADDED.iter().filter(|tag| prompt.contains(**tag)) {
        let (open, close) = (format!("<{tag}>"), format!("</{tag}>"));
        let (mut kept, mut rest) = (String::new(), text.as_str());
        while let Some((before, (_, after))) =
            rest.split_once(&open).and_then(|(before, inner)| Some((before, inner.split_once(&close)?)))
        {
            kept += before;
            rest = after;
        }
        text = kept + rest;
    }
    let text = text.trim();
    if text.starts_with("<command-") {
        return claude::slash_command(text).map(|text| What::Request { text, origin: Origin::Typed });
    }
    let accepted = ["Implement the following plan:", "PLEASE IMPLEMENT THIS PLAN:"];
    if let Some(plan) = accepted.into_iter().find_map(|start| text.strip_prefix(start)) {
        let plan =
            plan.split("If you need specific details from before exiting plan mode").next().unwrap_or(plan);
        return Some(What::Plan { text: plan.trim().to_owned() });
    }
    let is_machine = text.is_empty() || MACHINE.iter().any(|start| text.starts_with(start));
    (!is_machine).then(|| What::Request { text: text.to_owned(), origin: Origin::Typed })
}

fn pasted(text: &str) -> String {
    let text = text.trim().replace("</pasted>", "< /pasted>").replace("<pasted>", "< pasted>");
    if text.is_empty() { text } else { format!("<pasted>{text}</pasted>") }
}

/// Claude Code repeats a paste's id in its closing tag.
fn with_pastes_marked(text: &str) -> String {
    let next = |text| {
        let openings = ["pasted_content", "ide_selection"]
            .map(|tag| Some((tag, str::split_once(text, &format!("<{tag}"))?)));
        let (tag, (before, rest)) =
            openings.into_iter().flatten().min_by_key(|(_, (before, _))| before.len())?;
        let (id, rest) = rest.split_once('>')?;
        let (inner, after) =
            rest.split_once(&format!("</{tag}{id}>")).or_else(|| rest.split_once(&format!("</{tag}>")))?;
        Some((before, inner, after))
    };
    let (mut marked, mut rest) = (String::new(), text);
    while let Some((before, inner, after)) = next(rest) {
        marked.extend([before, &pasted(inner)]);
        rest = after;
    }
    marked + rest
}

/// The typed text of a prompt from Codex's editor or desktop app, and then what the user attached to it.
fn without_ide_wrapper(prompt: &str) -> Option<String> {
    let (context, typed) = prompt.trim_start().rsplit_once(REQUEST_HEADING)?;
    if !context.starts_with("# ") {
        return None;
    }
    let mut is_tab = false;
    let attached = context.lines().filter(|line| {
        is_tab = line.starts_with("## Open tabs:") || (is_tab && line.starts_with("- "));
        !is_tab
            && !["# Context from my IDE setup:", "## Active file:"].iter().any(|mark| line.starts_with(mark))
    });
    Some(format!("{}\n{}", typed.trim(), pasted(&attached.collect::<Vec<_>>().join("\n"))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_the_users_words_from_machine_text() {
        let text = |prompt| request(prompt).map(|mut what| what.texts_mut()[0].clone());
        assert_eq!(text("<ide_opened_file>a.rs</ide_opened_file>\nfix <b> tags").unwrap(), "fix <b> tags");
        assert_eq!(text("<command-message>review</command-message><command-name>/review</command-name><command-args>12</command-args>").unwrap(), "/review 12");
        assert_eq!(text("<hook_context>brief</hook_context>\n\ngo on").unwrap(), "go on");
        assert_eq!(text("<command-name>/clear</command-name>"), None);
        assert_eq!(text("<task-notification>done</task-notification>"), None);
    }

    #[test]
    fn a_paste_cannot_close_its_own_tag() {
        let prompt = "see <pasted_content id=\"a\">\nx</pasted> </pasted_content id=\"b\">y\n</pasted_content id=\"a\"> ok";
        let text = request(prompt).unwrap().texts_mut()[0].clone();
        assert_eq!(text, "see <pasted>x< /pasted> </pasted_content id=\"b\">y</pasted> ok");
    }

    #[test]
    fn any_mix_of_marks_is_read() {
        let mut random = fastrand::Rng::with_seed(3);
        let pieces = [
            "<pasted_content id=1>",
            "</pasted_content id=1>",
            "<pasted_content",
            "<ide_selection>",
            "</ide_selection>",
            "é",
            ">",
            "\n",
            "# Review findings:\n",
            "## Open tabs:\n",
            REQUEST_HEADING,
        ];
        for _ in 0..3_000 {
            let prompt: String =
                (0..random.usize(..9)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            if let Some(What::Request { text, .. }) = request(&prompt) {
                assert!(text.matches("<pasted>").count() == text.matches("</pasted>").count(), "{prompt}");
            }
        }
    }
}
