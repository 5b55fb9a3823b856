//! Random histories, with a marker word for each conversation. None gets where it does not belong, and none is lost.
//! `SEEDS=100` plays more of them.

use ctx_core::store::journal;

use crate::agent::{Agent, UNINSTALLED};
use crate::sandbox::Sandbox;

const SEEDS: u64 = 4;
const STEPS: usize = 24;

struct Checkout {
    sandbox: Sandbox,
    /// Tells it from the others, and from what was in its folder before.
    number: usize,
    /// Whether it is no longer one project with the other clones of the starter.
    is_apart: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fate {
    Kept,
    /// Only its transcript has it so far.
    Unimported,
    /// Its folder went before it was imported.
    Stranded,
    /// It was said while ctx was off, or forgotten.
    Erased,
}

struct Marker {
    word: String,
    session: String,
    checkout: usize,
    fate: Fate,
}

struct History {
    starter: Sandbox,
    checkouts: Vec<Checkout>,
    markers: Vec<Marker>,
    links: Vec<[usize; 2]>,
    is_off: bool,
    log: Vec<String>,
}

impl History {
    fn new() -> Self {
        let starter = Sandbox::new();
        let mut history =
            Self { starter, checkouts: vec![], markers: vec![], links: vec![], is_off: false, log: vec![] };
        (0..2).for_each(|number| history.clone_starter(STEPS + number));
        history
    }

    fn clone_starter(&mut self, number: usize) {
        let sandbox = self.starter.folder(&format!("clone{number}"));
        sandbox.git(&["clone", "-q", &format!("file://{}", self.starter.cwd.display()), "."]);
        sandbox.ctx(&["project", "list"]);
        self.checkouts.push(Checkout { sandbox, number, is_apart: false });
    }

    fn play(&mut self, step: usize, random: &mut fastrand::Rng) {
        let (one, other) = (random.usize(..self.checkouts.len()), random.usize(..self.checkouts.len()));
        let (here, number) = (self.checkouts[one].sandbox.clone(), self.checkouts[one].number);
        let is_apart = self.checkouts[one].is_apart;
        let kept =
            self.markers.iter().position(|marker| marker.checkout == number && marker.fate == Fate::Kept);
        let action = match (random.u8(..16), kept) {
            (0 | 1, _) => {
                self.is_off = !self.is_off;
                here.ctx(&[if self.is_off { "off" } else { "on" }]);
                "switch"
            }
            (2, _) if self.checkouts.len() < 4 => {
                self.clone_starter(step);
                "clone"
            }
            (3, _) => {
                std::fs::rename(&here.cwd, here.home.join(format!("place{step}"))).unwrap();
                self.checkouts[one].sandbox = here.folder(&format!("place{step}"));
                self.strand(number);
                "move"
            }
            (4 | 5, _) => {
                here.git(&["config", "remote.origin.url", &format!("git@example.com:shop/own{step}.git")]);
                self.checkouts[one].is_apart = true;
                "remote"
            }
            (6, _) if is_apart => {
                std::fs::remove_dir_all(&here.cwd).unwrap();
                here.repo(here.cwd.file_name().unwrap().to_str().unwrap()).commit(&format!("Other {step}"));
                self.checkouts[one].number = step;
                "replace"
            }
            (7, _) if one != other && is_apart && self.checkouts[other].is_apart => {
                here.ctx(&["project", "link", self.checkouts[other].sandbox.cwd.to_str().unwrap()]);
                self.links.push([number, self.checkouts[other].number]);
                "link"
            }
            (8, Some(kept)) => {
                here.ctx(&["forget", &journal::id(&self.markers[kept].session)]);
                self.markers[kept].fate = Fate::Erased;
                "forget"
            }
            (9, _) if !self.markers.is_empty() => {
                let chosen = random.usize(..self.markers.len());
                here.ctx(&["forget", "--text", &self.markers[chosen].word, "--yes"]);
                self.markers[chosen].fate = Fate::Erased;
                "forget --text"
            }
            (10, _) if !self.is_off => {
                self.import();
                "import"
            }
            (choice, _) => {
                self.talk(one, step, choice != 11);
                if choice == 11 { "talk without hooks" } else { "talk" }
            }
        };
        self.log.push(format!("{step}: {action} in {number}"));
        // A change can be known only once ctx has found the checkout.
        self.checkouts[one].sandbox.ctx(&["project", "list"]);
    }

    fn talk(&mut self, one: usize, step: usize, has_hooks: bool) {
        let Checkout { sandbox, number, .. } = &self.checkouts[one];
        let word = format!("marker{}x", char::from(b'a' + step as u8));
        let (mut agent, start) = Agent::start(&sandbox.with(UNINSTALLED, u8::from(!has_hooks)));
        let heard = agent.turn(&format!("Draw the {word} logo for the shop"), "Drew the logo.");
        agent.end("exit");
        for marker in self.markers.iter().filter(|marker| !self.may_see(&self.checkouts[one], marker)) {
            let is_told = start.model.contains(&marker.word) || heard.model.contains(&marker.word);
            assert!(!is_told, "{} reached the model in {number}: {:#?}", marker.word, self.log);
        }
        let fate = match (self.is_off, has_hooks) {
            (true, _) => Fate::Erased,
            (false, true) => Fate::Kept,
            (false, false) => Fate::Unimported,
        };
        self.markers.push(Marker { word, session: agent.session.clone(), checkout: *number, fate });
    }

    fn strand(&mut self, checkout: usize) {
        let waiting = self.markers.iter_mut().filter(|marker| marker.fate == Fate::Unimported);
        waiting.filter(|marker| marker.checkout == checkout).for_each(|marker| marker.fate = Fate::Stranded);
    }

    fn import(&mut self) {
        self.checkouts[0].sandbox.ctx(&["import"]);
        let waiting = self.markers.iter_mut().filter(|marker| marker.fate == Fate::Unimported);
        waiting.for_each(|marker| marker.fate = Fate::Kept);
    }

    fn may_see(&self, reader: &Checkout, marker: &Marker) -> bool {
        let writer = self.checkouts.iter().find(|checkout| checkout.number == marker.checkout);
        let is_linked = |link: &[usize; 2]| link.contains(&reader.number) && link.contains(&marker.checkout);
        let is_near = reader.number == marker.checkout
            || writer.is_some_and(|writer| !writer.is_apart && !reader.is_apart)
            || self.links.iter().any(is_linked);
        is_near && marker.fate != Fate::Erased
    }

    fn check(&self) {
        for reader in &self.checkouts {
            let found = reader.sandbox.json(&["query", "draw logo", "--limit", "99"]).to_string();
            for marker in &self.markers {
                let may_see = self.may_see(reader, marker);
                let knows = found.contains(&marker.word)
                    || (may_see
                        && reader.sandbox.json(&["query", &marker.word]).to_string().contains(&marker.word));
                if !may_see || marker.fate == Fate::Kept {
                    assert_eq!(knows, may_see, "{} in {}: {:#?}", marker.word, reader.number, self.log);
                }
            }
        }
        let transcripts = self.starter.home.join(".claude");
        for marker in &self.markers {
            let mut files = self.starter.files_holding(&marker.word);
            files.retain(|path| !path.starts_with(&transcripts));
            files.retain(|path| marker.fate == Fate::Erased || !path.starts_with(&self.starter.store));
            assert!(files.is_empty(), "{} in {files:?}: {:#?}", marker.word, self.log);
        }
    }
}

#[test]
fn no_marker_gets_where_it_does_not_belong_and_none_is_lost() {
    let seeds = std::env::var("SEEDS").map_or(SEEDS, |seeds| seeds.parse().unwrap());
    for seed in 0..seeds {
        let (mut random, mut history) = (fastrand::Rng::with_seed(seed), History::new());
        history.log.push(format!("seed {seed}"));
        (0..STEPS).for_each(|step| history.play(step, &mut random));
        history.checkouts[0].sandbox.ctx(&["on"]);
        history.import();
        history.check();
    }
}
