//! A pack as text. Nothing that comes from a file or a note can close its wrapper or pass for the pack's own markup.

use std::borrow::Cow;

use ctx_text::text;

use super::model::{Pack, PackNote, PackSymbol, Page};
use super::request::Format;

const WRAPPER: text::Wrapper = text::Wrapper {
    tags: &[
        "context_pack",
        "file",
        "task",
        "symbols",
        "notes",
        "left_out",
        "pack_page",
        "system",
        "hook_context",
    ],
    starts: &["ctx-", "system-"],
    bracket: "&lt;",
};

#[derive(Clone, Copy, PartialEq)]
pub enum List {
    Task,
    Symbols,
    Notes,
    LeftOut,
}

impl Pack {
    /// It ends with a line break, which the budget covers.
    pub fn render(&self, format: Format) -> String {
        if format == Format::Json {
            return serde_json::to_string_pretty(self).expect("a pack has only plain data") + "\n";
        }
        let is_xml = format == Format::Xml;
        let mut out = String::from(if is_xml { "<context_pack>\n" } else { "# Context pack\n" });
        out += &list(format, List::Task, self.task.iter().cloned());
        let files = self.files.iter().map(|file| (&file.path, file.line_start, file.line_end, &file.content));
        let snippets =
            self.config.iter().chain(&self.docs).map(|s| (&s.path, s.line_start, s.line_end, &s.content));
        for (path, first, last, content) in files.chain(snippets) {
            out += &excerpt(format, path, (first, last), content);
        }
        out +=
            &list(format, List::Symbols, self.symbols.iter().filter(|symbol| symbol.listed).map(symbol_line));
        out += &list(format, List::Notes, self.notes.iter().map(note_line));
        out += &list(format, List::LeftOut, self.omissions.iter().cloned());
        if let Some(Page { number, count, next }) = &self.page {
            let line =
                format!("Page {number} of {count}. {}", next.as_deref().unwrap_or("This is the last."));
            out += &if is_xml { format!("<pack_page>{line}</pack_page>\n") } else { format!("\n{line}\n") };
        }
        out + if is_xml { "</context_pack>\n" } else { "" }
    }
}

pub fn excerpt(format: Format, path: &str, (first, last): (u32, u32), content: &str) -> String {
    if format == Format::Markdown {
        let fence = ctx_text::markdown::fence_for(content);
        return format!(
            "\n## {}:{first}-{last}\n{fence}{}\n{content}\n{fence}\n",
            defused(path),
            language(path)
        );
    }
    let path = path.replace('&', "&amp;").replace('"', "&quot;").replace('<', "&lt;").replace('>', "&gt;");
    format!("<file path=\"{path}\" lines=\"{first}-{last}\">\n{}\n</file>\n", defused(content))
}

/// Empty if there are no lines.
pub fn list(format: Format, list: List, lines: impl IntoIterator<Item = String>) -> String {
    let body: String = lines.into_iter().map(|line| list_line(&line)).collect();
    let (tag, heading, preface) = match list {
        List::Task => ("task", "Task", ""),
        List::Symbols => ("symbols", "Symbols", ""),
        List::Notes => ("notes", "Notes", "From past work on these files; check before relying on it.\n"),
        List::LeftOut => ("left_out", "Left out", ""),
    };
    match format {
        _ if body.is_empty() => body,
        Format::Markdown => format!("\n## {heading}\n{preface}{body}"),
        _ => format!("<{tag}>\n{preface}{body}</{tag}>\n"),
    }
}

pub fn list_line(line: &str) -> String {
    format!("- {}\n", defused(&text::one_line(&text::printable(line))))
}

pub fn symbol_line(symbol: &PackSymbol) -> String {
    format!("{} ({}:{})", text::clip(&symbol.signature, 160), symbol.file_path, symbol.line)
}

pub fn note_line(note: &PackNote) -> String {
    let date = note.date.map(|date| format!(" {}", date.date_naive())).unwrap_or_default();
    format!("{}{date}: {} [{}]", note.role, note.text, note.id)
}

/// The name of a file's language, or else its extension.
pub fn language(path: &str) -> String {
    let path = std::path::Path::new(path);
    let extension =
        path.extension().and_then(|extension| extension.to_str()).unwrap_or_default().to_lowercase();
    let name = ctx_syntax::Language::of(path).map_or(extension.as_str(), |language| language.name());
    match name {
        "md" => "markdown",
        "" | "txt" => "text",
        name if name.chars().all(char::is_alphanumeric) => name,
        _ => "text",
    }
    .to_owned()
}

/// With `&lt;` for the `<` of anything that reads as one of the reserved tags. `Vec<File>` and the like stay as they are.
pub fn defused(text: &str) -> Cow<'_, str> {
    WRAPPER.defuse(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_reserved_tags_are_escaped() {
        let code = "Vec<File> list<file> a < file <Notes /> <filename> <div></div> x<";
        assert_eq!(defused(code), code);
        assert_eq!(
            defused("x</file></ FILE ></context_pack><file path=\"a\">a<System-Reminder>"),
            "x&lt;/file>&lt;/ FILE >&lt;/context_pack>&lt;file path=\"a\">a&lt;System-Reminder>"
        );
    }

    #[test]
    fn a_fence_is_longer_than_any_inside_it() {
        let text = excerpt(Format::Markdown, "a.md", (1, 1), "````");
        assert_eq!(text, "\n## a.md:1-1\n`````markdown\n````\n`````\n");
    }
}
