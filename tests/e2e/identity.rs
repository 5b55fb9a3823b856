//! Which project a checkout belongs to, as it is cloned, moved, replaced and given other remotes.

use std::os::unix::fs::PermissionsExt;

use ctx_core::{Env, Workspace};
use serde_json::{Value, json};

use crate::agent::{Agent, check};
use crate::sandbox::{Sandbox, run};

fn clone(of: &Sandbox, name: &str, options: &[&str]) -> Sandbox {
    let clone = of.folder(name);
    clone.git(&[&["clone", "-q"], options, &[&format!("file://{}", of.cwd.display()), "."]].concat());
    clone
}

fn set_remote(checkout: &Sandbox, name: &str) {
    checkout.git(&["remote", "set-url", "origin", &format!("git@example.com:shop/{name}.git")]);
}

fn moved(checkout: &Sandbox, name: &str) -> Sandbox {
    std::fs::rename(&checkout.cwd, checkout.home.join(name)).unwrap();
    checkout.folder(name)
}

/// Leaves a conversation, an unfinished thread and a private handoff that have the word.
fn work(sandbox: &Sandbox, word: &str) {
    let (mut agent, _) = Agent::start(sandbox);
    agent.prompt(&format!("Port the {word} parser to Rust"));
    agent.write(&format!("{word}.rs"), "fn main() {}\n");
    agent.reply("Ported the grammar.");
    agent.end("exit");
    sandbox.ctx(&["handoff", "create", "--private", "--next", &format!("Test the {word} parser")]);
}

#[track_caller]
fn knows(sandbox: &Sandbox, word: &str) -> bool {
    let found = |kind| sandbox.json(&["query", word, "--kind", kind]).to_string().contains(word);
    assert_eq!(found("session"), found("handoff"), "{word}");
    found("session")
}

fn start(sandbox: &Sandbox) -> String {
    let (agent, heard) = Agent::start(sandbox);
    agent.end("exit");
    heard.model
}

fn id(sandbox: &Sandbox) -> String {
    let projects = sandbox.json(&["project", "list"]);
    let current = projects.as_array().unwrap().iter().find(|project| project["current"] == true);
    current.map_or("ambient", |project| project["id"].as_str().unwrap()).to_owned()
}

fn workspace(sandbox: &Sandbox) -> Workspace {
    let var = |name: &str| match name {
        "HOME" => Some(sandbox.home.clone().into()),
        "CTX_HOME" => Some(sandbox.store.clone().into()),
        _ => None,
    };
    Workspace::open(&Env::new(sandbox.cwd.clone(), "ctx".into(), var).unwrap()).unwrap()
}

/// Leaves of the registry only what release 0.1.0 wrote.
fn as_released(sandbox: &Sandbox, origin: Option<&str>) {
    let path = sandbox.store.join("projects.json");
    let mut registry: Value = serde_json::from_str(&sandbox.read(&path)).unwrap();
    for project in registry["projects"].as_array_mut().unwrap() {
        project.as_object_mut().unwrap().remove("checkouts");
        project["origin"] = json!(origin);
        let store = sandbox.store.join("projects").join(project["id"].as_str().unwrap());
        let _ = std::fs::remove_file(store.join("signatures"));
    }
    sandbox.write(path, registry.to_string());
}

#[test]
fn another_repository_in_the_same_folder_is_a_new_project() {
    let app = Sandbox::new();
    // An unrelated repository, and a fork with the same commits.
    for (name, other) in [("one", app.repo("other")), ("two", clone(&app, "fork", &[]))] {
        let first = clone(&app, name, &[]);
        set_remote(&first, name);
        work(&first, "walrus");
        first.ctx(&["remember", "The walrus is paid monthly", "--scope", "project"]);
        let (old, then) = (id(&first), chrono::Utc::now() - chrono::TimeDelta::milliseconds(20));
        std::fs::remove_dir_all(&first.cwd).unwrap();
        let second = clone(&other, name, &[]);
        check(&start(&second), &["!walrus"]);
        assert!(id(&second) != old && !knows(&second, "walrus"));
        let here = workspace(&second);
        assert!(here.was_anothers_at(then).unwrap() && !here.was_anothers_at(chrono::Utc::now()).unwrap());
        check(&second.ctx(&["query", "walrus", "--all-projects"]), &["walrus"]);
    }
}

#[test]
fn a_fresh_clone_of_the_same_remote_keeps_the_project() {
    let app = Sandbox::new();
    let first = clone(&app, "work", &[]);
    work(&first, "walrus");
    std::fs::remove_dir_all(&first.cwd).unwrap();
    assert!(knows(&clone(&app, "work", &[]), "walrus"));
}

#[test]
fn two_clones_of_a_starter_part_with_their_own_history() {
    let starter = Sandbox::new();
    let (a, b) = (clone(&starter, "a", &[]), clone(&starter, "b", &[]));
    work(&a, "walrus");
    work(&b, "narwhal");
    b.ctx(&["remember", "The client is in Oslo", "--scope", "project"]);
    b.ctx(&["work", "add", "Visit Bergen", "--private"]);
    assert_eq!(id(&a), id(&b));
    set_remote(&a, "a");
    set_remote(&b, "b");

    check(&start(&a), &["walrus", "!narwhal", "!Oslo"]);
    check(&start(&b), &["narwhal", "Oslo", "!walrus"]);
    assert_eq!(
        [&a, &b].map(|side| (knows(side, "walrus"), knows(side, "narwhal"))),
        [(true, false), (false, true)]
    );
    check(&a.ctx(&["work", "list"]), &["!Bergen"]);
    check(&b.ctx(&["work", "list"]), &["Bergen"]);
    a.ctx(&["project", "forget", "a", "--yes"]);
    assert!(knows(&b, "narwhal"));
    assert_eq!(a.files_holding("walrus parser").iter().filter(|path| path.starts_with(&a.store)).count(), 0);
}

#[test]
fn clones_that_parted_over_a_renamed_remote_can_be_joined_again() {
    let app = Sandbox::new();
    let (a, b) = (clone(&app, "a", &[]), clone(&app, "b", &[]));
    work(&a, "walrus");
    work(&b, "narwhal");
    set_remote(&a, "renamed");
    assert_ne!(id(&a), id(&b));
    check(&b.try_ctx(&["project", "attach", "a"]).stderr, &["is still in"]);
    set_remote(&b, "renamed");
    b.ctx(&["project", "attach", "a"]);
    assert!(id(&a) == id(&b) && knows(&a, "narwhal") && knows(&b, "walrus"));
    check(&start(&b), &["narwhal", "!walrus"]);
}

#[test]
fn dotfiles_do_not_claim_the_folders_under_the_home() {
    let home = Sandbox::new().folder("");
    home.git(&["init", "-q"]);
    let (taxes, client) = (home.folder("taxes"), home.folder("clients/b"));
    taxes.write("refund.py", "def walrus_refund(): ...\n");
    work(&taxes, "walrus");
    check(&start(&client), &["!walrus"]);
    check(&client.try_ctx(&["pack", "refund"]).stdout, &["!walrus"]);
    assert!(id(&client) == "ambient" && id(&home) != "ambient");
}

#[test]
fn a_shallow_clone_and_a_clone_of_a_renamed_remote_join_their_project() {
    let app = Sandbox::new();
    app.commit("Second");
    let first = clone(&app, "first", &[]);
    let project = id(&first);
    app.commit("Third");
    assert_eq!(id(&clone(&app, "shallow", &["--depth=1"])), project);

    let shop = app.repo("shop");
    shop.commit("Second");
    let shallow = clone(&shop, "shop-1", &["--depth=1"]);
    let project = id(&shallow);
    let renamed = moved(&shop, "store-front");
    shallow.git(&["remote", "set-url", "origin", renamed.cwd.to_str().unwrap()]);
    assert_eq!(id(&clone(&renamed, "shop-2", &[])), project);
}

#[test]
fn threads_follow_a_checkout_that_is_moved_or_mounted_elsewhere() {
    let app = Sandbox::new();
    work(&app, "walrus");
    let project = id(&app);
    let renamed = moved(&app, "renamed");
    check(&start(&renamed), &["walrus"]);

    // As on another disk or in a container: other inodes and the same times, with a stranger at the old path.
    run(renamed.command("cp").args(["-Rp", ".", "../mounted"]), b"").success();
    std::fs::remove_dir_all(&renamed.cwd).unwrap();
    check(&start(&app.repo("renamed")), &["!walrus"]);
    let mounted = app.folder("mounted");
    check(&start(&mounted), &["walrus"]);
    assert_eq!(id(&mounted), project);

    run(mounted.command("cp").args(["-Rp", ".", "../copy"]), b"").success();
    assert_ne!(id(&app.folder("copy")), project);
}

#[test]
fn two_clones_that_swap_places_keep_their_own_history() {
    let starter = Sandbox::new();
    let (a, b) = (clone(&starter, "a", &[]), clone(&starter, "b", &[]));
    work(&a, "walrus");
    work(&b, "narwhal");
    let (first, second) = (moved(&a, "elsewhere"), moved(&b, "a"));
    check(&start(&second), &["narwhal", "!walrus"]);
    check(&start(&first), &["walrus", "!narwhal"]);
}

#[test]
fn threads_follow_a_worktree_that_is_moved() {
    let app = Sandbox::new();
    app.git(&["worktree", "add", "-q", "../fix"]);
    work(&app.folder("fix"), "walrus");
    app.git(&["worktree", "move", "../fix", "../elsewhere"]);
    check(&start(&app.folder("elsewhere")), &["walrus"]);
}

#[test]
fn a_known_checkout_is_recognised_without_git() {
    let app = clone(&Sandbox::new(), "work", &[]);
    let project = id(&app);
    let fake = app.write("../fake/git", "#!/bin/sh\necho \"$@\" >> \"$HOME/ran\"\n");
    std::fs::set_permissions(&fake, PermissionsExt::from_mode(0o755)).unwrap();
    app.commit("More");
    let bin = std::path::Path::new(env!("CARGO_BIN_EXE_ctx")).parent().unwrap();
    let app = app.with("PATH", format!("{}:{}", fake.parent().unwrap().display(), bin.display()));
    assert_eq!(id(&app), project);
    assert!(!app.home.join("ran").exists(), "{}", app.read("../ran"));
}

#[test]
fn a_released_store_opens_whole_and_its_merged_clones_part() {
    let starter = Sandbox::new();
    let (a, b) = (clone(&starter, "a", &[]), clone(&starter, "b", &[]));
    for (checkout, word) in [(&starter, "otter"), (&a, "walrus"), (&b, "narwhal")] {
        work(checkout, word);
    }
    set_remote(&b, "b");
    as_released(&starter, None);
    assert!(knows(&b, "narwhal") && !knows(&b, "walrus"));
    assert!(knows(&a, "walrus") && !knows(&a, "narwhal") && knows(&starter, "otter"));
}

#[test]
fn what_either_of_two_released_clones_may_have_written_reaches_neither_until_it_is_taken() {
    let a = clone(&Sandbox::new(), "a", &[]);
    a.at("2020-01-01T00:00:00Z").ctx(&["remember", "The otter came first", "--scope", "project"]);
    let (b, api) = (clone(&a.folder("app"), "b", &[]), a.repo("api"));
    b.ctx(&["remember", "The narwhal pays late", "--scope", "project"]);
    b.ctx(&["work", "add", "Bill the narwhal", "--private"]);
    api.ctx(&["handoff", "create", "--next", "Feed the seal"]);
    b.ctx(&["project", "link", "api"]);
    set_remote(&b, "b");
    as_released(&a, None);
    let known = |side: &Sandbox| {
        side.ctx(&["remember"]) + &side.ctx(&["work", "list"]) + &side.ctx(&["query", "seal", "--json"])
    };
    check(&known(&a), &["otter", "!narwhal", "!Feed"]);
    check(&known(&b), &["!otter", "!narwhal", "!Feed"]);
    check(&Agent::start(&b).1.user, &["set aside", "ctx project attach"]);
    check(&Agent::start(&b).1.user, &["!set aside"]);
    let own = id(&b);
    b.ctx(&["project", "attach", "a-unsorted"]);
    check(&known(&b), &["pays late", "Bill the narwhal", "Feed"]);
    check(&known(&a), &["!narwhal", "!Feed"]);
    check(&b.ctx(&["project", "list"]), &[&format!("* {own}  b "), "!unsorted"]);
}

#[test]
fn a_link_goes_with_the_clone_that_made_it() {
    let starter = Sandbox::new();
    let (a, b, api) = (clone(&starter, "a", &[]), clone(&starter, "b", &[]), starter.repo("api"));
    for (checkout, word) in [(&a, "walrus"), (&b, "narwhal"), (&api, "seal")] {
        work(checkout, word);
    }
    b.ctx(&["project", "link", "api"]);
    set_remote(&b, "b");
    assert!(!knows(&a, "seal") && !knows(&api, "walrus"));
    assert!(knows(&b, "seal") && knows(&api, "narwhal"));
}

#[test]
fn a_released_store_notices_a_folder_that_was_reused() {
    let app = Sandbox::new();
    let first = clone(&app, "work", &[]);
    work(&first, "walrus");
    as_released(&app, Some("0123456789ab"));
    std::fs::remove_dir_all(&first.cwd).unwrap();
    let second = clone(&app.repo("other"), "work", &[]);
    check(&start(&second), &["!walrus"]);
    assert!(!knows(&second, "walrus"));
}

#[test]
fn split_takes_a_checkout_a_period_or_a_thread() {
    let app = Sandbox::new();
    let (a, b) = (clone(&app, "a", &[]), clone(&app, "b", &[]));
    work(&a, "walrus");
    work(&b, "narwhal");
    check(&a.ctx(&["project", "split", "../b"]), &["project of its own, with 1 thread"]);
    assert!(knows(&b, "narwhal") && !knows(&b, "walrus") && !knows(&a, "narwhal"));
    check(&a.try_ctx(&["project", "split"]).stderr, &["no other checkout", "--since"]);

    work(&app.at("2020-01-01T00:00:00Z"), "otter");
    app.at("2020-01-01T01:00:00Z").ctx(&["ledger", "done"]);
    work(&app, "seal");
    app.ctx(&["project", "split", "--since", "2021-01-01"]);
    assert!(knows(&app, "seal") && !knows(&app, "otter"));
    check(&app.ctx(&["query", "otter", "--all-projects"]), &["otter"]);

    let (taxes, threads) = (app.folder("app/taxes"), app.json(&["ledger", "list"]));
    app.ctx(&["project", "split", "taxes", "--thread", threads[0]["id"].as_str().unwrap()]);
    assert!(knows(&taxes, "seal") && !knows(&app, "seal"));
}

#[test]
fn after_any_moves_and_new_remotes_each_checkout_has_its_own_words_and_no_strangers() {
    for seed in 0..3 {
        let (mut random, starter) = (fastrand::Rng::with_seed(seed), Sandbox::new());
        let mut checkouts = ["a", "b", "c"].map(|name| (clone(&starter, name, &[]), Vec::new(), false));
        for step in 0..10 {
            let (checkout, words, has_left) = &mut checkouts[random.usize(..3)];
            match random.u8(..4) {
                0 => *checkout = moved(checkout, &format!("place{step}")),
                1 => {
                    set_remote(checkout, &format!("own{step}"));
                    *has_left = true;
                }
                _ => {
                    words.push(format!("marker{}x", char::from(b'a' + step)));
                    Agent::start(checkout)
                        .0
                        .turn(&format!("Draw the {} logo", words[words.len() - 1]), "Drawn.");
                }
            }
        }
        // A change can be known only once ctx has found the checkout.
        checkouts.iter().for_each(|(checkout, ..)| drop(id(checkout)));
        for (reader, _, reader_has_left) in &checkouts {
            let found = reader.json(&["query", "logo", "--kind", "session", "--limit", "50"]).to_string();
            for (writer, words, has_left) in &checkouts {
                let is_together = reader.cwd == writer.cwd || !(*reader_has_left || *has_left);
                for word in words {
                    let knows = found.contains(word) || reader.ctx(&["query", word]).contains(word);
                    assert_eq!(knows, is_together, "seed {seed}: {word} in {}", reader.cwd.display());
                }
            }
        }
    }
}
