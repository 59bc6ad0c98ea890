use crate::shell::{Shell, json};

#[test]
fn the_demo_finds_the_current_and_its_files_give_the_same_scores() {
    let shell = Shell::new();
    let said = shell.succeeds("demo --out ocean");
    let scores = json(&shell.read("ocean/summary.json"))["scores"].clone();
    let number = |path: &str| scores.pointer(path).unwrap().as_f64().unwrap();
    assert!(number("/graph/f1") >= 0.95 && number("/drivers/mcc") >= 0.93, "{said}");
    assert!(
        number("/wind/wtpr") >= 0.95 && number("/wind/wtpr_chance") < 0.2 && number("/wind/p_value") == 0.001,
        "{said}"
    );
    assert!(
        said.contains(&format!("WTPR {:.2} (chance {:.2})", number("/wind/wtpr"), number("/wind/wtpr_chance"))),
        "{said}"
    );

    shell.succeeds("cadre ocean/ocean.nc --out again");
    assert_eq!(shell.read("again/edges.csv"), shell.read("ocean/edges.csv"));
    let again = json(&shell.succeeds("score again --truth ocean --wind ocean/current.nc"));
    assert_eq!((&again["wind"], &again["graph"]), (&scores["wind"], &scores["graph"]));
}
