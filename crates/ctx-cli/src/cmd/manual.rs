//! Keeps the manual and the help true to the commands.

use std::path::{Path, PathBuf};

use clap::error::ErrorKind;
use clap::{Command, CommandFactory};

use super::Cli;

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn visible_commands() -> Vec<Command> {
    fn collect(command: &Command, all: &mut Vec<Command>) {
        all.push(command.clone());
        command.get_subcommands().filter(|sub| !sub.is_hide_set()).for_each(|sub| collect(sub, all));
    }
    let (mut root, mut all) = (super::parser().disable_help_subcommand(true).term_width(116), Vec::new());
    root.build();
    collect(&root, &mut all);
    all
}

#[track_caller]
fn assert_lines_parse(text: &str, place: &str) {
    for line in text.lines().map(str::trim).filter(|line| line.starts_with("ctx ") && !line.ends_with('\\')) {
        let words = shlex::split(line).unwrap_or_else(|| panic!("{place}: bad quotes in `{line}`"));
        let words = words
            .into_iter()
            .take_while(|word| !["|", ">", "<", "&&"].contains(&word.as_str()) && !word.starts_with("<<"));
        if let Err(error) = Cli::command().try_get_matches_from(words) {
            assert_eq!(error.kind(), ErrorKind::DisplayHelp, "{place}: `{line}`\n{error}");
        }
    }
}

#[test]
fn every_help_has_an_example_that_parses() {
    for command in visible_commands() {
        let (name, help) =
            (command.get_bin_name().unwrap_or("ctx"), command.get_after_help().map(ToString::to_string));
        let help = help.unwrap_or_default();
        let (_, examples) =
            help.split_once("Example").unwrap_or_else(|| panic!("`{name} --help` has no example"));
        assert_lines_parse(examples, name);
    }
}

#[test]
fn every_command_line_in_the_manual_parses() {
    for page in ctx_core::base::files::list(&repository().join("docs"), "md")
        .into_iter()
        .chain([repository().join("README.md")])
    {
        let text = std::fs::read_to_string(&page).unwrap();
        for block in text.split("```sh\n").skip(1) {
            assert_lines_parse(block.split("```").next().unwrap(), &page.display().to_string());
        }
    }
}

#[test]
fn the_command_reference_is_current() {
    let mut reference = String::from(
        "# Commands\n\nGenerated from `--help`. Results go to standard output and progress to standard error. The exit status is 0, also \
         when nothing\nis found; 1 on a failure or a failed check; and 2 on misuse.\n",
    );
    for mut command in visible_commands() {
        let help = command.render_help().to_string();
        let lines: Vec<_> = help
            .lines()
            .map(str::trim_end)
            .filter(|line| !line.trim_start().starts_with("-h, --help"))
            .collect();
        let help = lines.join("\n").replace("\nOptions:\n\n", "\n");
        reference += &format!("\n## {}\n\n```text\n{help}\n```\n", command.get_bin_name().unwrap_or("ctx"));
    }
    let path = repository().join("docs/commands.md");
    if std::env::var_os("UPDATE").is_some() {
        std::fs::write(&path, &reference).unwrap();
    }
    assert!(std::fs::read_to_string(&path).unwrap() == reference, "run `UPDATE=1 cargo test reference`");
}
