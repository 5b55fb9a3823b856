//! The root help, with the commands grouped by job and the daily ones first.

use std::fmt::Write;

use clap::Command;

use crate::out::BOLD;

const HEADING: clap::builder::styling::Style = BOLD.underline();

const GROUPS: [(&str, &str); 7] = [
    ("Every day", "status resume query show pack ui"),
    ("Carry on", "ledger handoff threads resolve"),
    ("Keep track", "review topic decisions work remember why"),
    ("Code", "symbols edges impact rename move"),
    ("Learn", "plan learnings rules"),
    ("Stored data", "import index share project forget"),
    ("Set up", "init doctor config on off uninstall completions statusline mcp"),
];

pub fn grouped(root: Command) -> Command {
    let mut list = String::new();
    for (heading, names) in GROUPS {
        let _ = writeln!(list, "{HEADING}{heading}:{HEADING:#}");
        for command in names.split(' ').filter_map(|name| root.find_subcommand(name)) {
            let _ = writeln!(
                list,
                "  {BOLD}{:12}{BOLD:#} {}",
                command.get_name(),
                command.get_about().unwrap_or_default()
            );
        }
        list.push('\n');
    }
    root.help_template(format!("{{about}}\n\n{{usage-heading}} {{usage}}\n\n{list}{HEADING}Options:{HEADING:#}\n{{options}}{{after-help}}"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_command_is_in_one_group() {
        for command in crate::cmd::parser().get_subcommands().filter(|command| !command.is_hide_set()) {
            let names = super::GROUPS.iter().flat_map(|(_, names)| names.split(' '));
            assert_eq!(names.filter(|name| *name == command.get_name()).count(), 1, "{}", command.get_name());
        }
    }
}
