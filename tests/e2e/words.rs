//! Which words find a note, and which text is no hit.

use crate::sandbox::Sandbox;
use crate::search::{found, note, say};

#[test]
fn a_word_is_found_in_its_other_forms_in_other_languages() {
    let sandbox = Sandbox::new();
    let cases = [
        ("ru", "Перенесли миграции базы на новый сервер", ["миграция", "новая"]),
        ("el", "Οι πληρωμές των πελατών καθυστερούν", ["πληρωμή", "πελάτες"]),
        ("de", "Die Rechnungen werden jetzt jeden Morgen an unsere Kunden verschickt", ["Rechnung", "Kunde"]),
        (
            "es",
            "Las migraciones fallan cuando los servidores están ocupados por la noche",
            ["migración", "servidor"],
        ),
        (
            "fr",
            "Nous avons supprimé les anciennes sauvegardes pour libérer de la place",
            ["supprimer", "ancien"],
        ),
    ];
    cases.iter().for_each(|(name, text, _)| drop(note(&sandbox, name, text)));
    for (name, _, queries) in cases {
        for query in queries {
            assert_eq!(found(&sandbox, &[query]), [name], "{query}");
        }
    }
}

#[test]
fn bare_headings_and_nods_are_no_hits() {
    for sandbox in [Sandbox::new().with_model(), Some(Sandbox::new())].into_iter().flatten() {
        crate::threads::leave(&sandbox, "Draw a mascot for the landing page", "mascot.svg");
        say(&sandbox, "one", "ok");
        say(&sandbox, "two", "commit");
        for query in ["open questions", "key decisions", "goal", "is that alright", "save my changes"] {
            assert_eq!(found(&sandbox, &[query]), [""; 0], "{query}");
        }
        assert_eq!(found(&sandbox, &["mascot"]).len(), 1);
    }
}
