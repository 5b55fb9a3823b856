//! A pack reaches an agent's model whole, or in pages.

use serde_json::{Value, json};

use crate::agent::check;
use crate::limits::call;
use crate::sandbox::{Sandbox, run};

/// Of longer output, Claude Code's model sees only the start.
const LIMIT: usize = 30_000;
const TASK: &str = "round the invoice totals";

fn billing() -> Sandbox {
    let sandbox = Sandbox::new();
    let function = |n| {
        format!("def invoice_total_{n}(invoice):\n    return round(invoice.accumulated_amount * {n})\n\n")
    };
    for file in 0..4 {
        sandbox.write(
            format!("invoice{file}.py"),
            (file * 400..(file + 1) * 400).map(function).collect::<String>(),
        );
    }
    sandbox
}

fn as_agent(sandbox: &Sandbox) -> Sandbox {
    sandbox.with("CLAUDECODE", 1)
}

/// Follows what each page says of the next.
fn pages(sandbox: &Sandbox, args: &[&str]) -> Vec<String> {
    let mut pages = vec![sandbox.ctx(args)];
    while pages.last().unwrap().contains(&format!("with --page {}", pages.len() + 1)) {
        pages.push(sandbox.ctx(&[args, &["--page", &(pages.len() + 1).to_string()]].concat()));
    }
    assert!(pages.iter().all(|page| page.len() < LIMIT));
    pages
}

#[test]
fn the_default_pack_fits_an_agents_shell_in_every_format() {
    let sandbox = billing();
    assert!(sandbox.ctx(&["pack", TASK]).len() > LIMIT);
    let log = format!("{TASK}\n{}", "retrying\n".repeat(9000));
    for format in ["xml", "markdown", "json"] {
        let mut command = as_agent(&sandbox).command("ctx");
        let text = run(command.args(["pack", "--format", format, "-"]), log.as_bytes()).success();
        assert!(
            (LIMIT / 2..LIMIT).contains(&text.len()) && !text.contains("--page"),
            "{format}: {}",
            text.len()
        );
    }
}

#[test]
fn a_larger_budget_comes_in_pages_that_hold_all_of_it() {
    let sandbox = billing();
    let agent = as_agent(&sandbox);
    for format in ["xml", "markdown"] {
        let args = ["pack", TASK, "--budget", "deep", "--format", format];
        let (whole, pages) = (sandbox.ctx(&args), pages(&agent, &args));
        let code = |text: &str| text.lines().filter(|line| line.contains("return round")).collect::<String>();
        assert!(pages.len() > 2 && code(&pages.concat()) == code(&whole), "{format}");
        check(pages.last().unwrap(), &[&format!("Page {0} of {0}. This is the last.", pages.len())]);
        assert_eq!(agent.ctx(&[&args[..], &["--page", "all"]].concat()), whole);
    }
    let ran = agent.try_ctx(&["pack", TASK, "--page", "2"]);
    assert!(ran.code == 1 && ran.stderr.contains("has 1 page, so there is no page 2"), "{ran:#?}");
    assert_eq!(agent.try_ctx(&["pack", TASK, "--page", "0"]).code, 2);
}

#[test]
fn a_long_file_or_line_goes_on_under_its_own_numbers() {
    let sandbox = Sandbox::new();
    let mut random = fastrand::Rng::with_seed(5);
    let mut line = |words: usize| {
        (0..words).map(|_| ["é", "\"\\", "word ", "\t"][random.usize(..4)]).collect::<String>()
    };
    let lines: Vec<_> = (0..900).map(|n| line(if n == 450 { 20_000 } else { n % 30 })).collect();
    sandbox.write("essay.md", lines.join("\n"));
    let mut seen = vec![String::new(); lines.len()];
    for page in pages(&as_agent(&sandbox), &["pack", "--file", "essay.md", "--budget", "99k", "--json"]) {
        for file in serde_json::from_str::<Value>(&page).unwrap()["files"].as_array().unwrap() {
            let [first, last] = ["line_start", "line_end"].map(|key| file[key].as_u64().unwrap() as usize);
            let parts: Vec<_> = file["content"].as_str().unwrap().split('\n').collect();
            assert_eq!(parts.len(), last + 1 - first);
            seen[first - 1..].iter_mut().zip(parts).for_each(|(line, part)| *line += part);
        }
    }
    assert!(seen == lines);
}

#[test]
fn mcp_gives_pages_too() {
    let sandbox = billing();
    let page =
        |number: usize| call(&sandbox, "pack", json!({ "task": TASK, "budget": 12_000, "page": number }));
    let (first, second) = (page(1), page(2));
    assert!(first.len() < LIMIT && second.len() < LIMIT);
    check(&first, &["make the same call with `page`: 2"]);
    check(&second, &["Page 2 of", "return round"]);
}
