use crate::shell::{Shell, json};

#[test]
fn the_demo_finds_the_current_and_its_files_give_the_same_scores() {
    let shell = Shell::new();
    let said = shell.succeeds("demo --out ocean");
    let scores = json(&shell.read("ocean/summary.json"))["scores"].clone();
    let number = |path: &str| scores.pointer(path).unwrap().as_f64().unwrap();
    assert!(
        number("/graph/precision") >= 0.95 && number("/graph/recall") >= 0.8 && number("/drivers/mcc") >= 0.93,
        "{said}"
    );
    assert!(
        number("/wind/wtpr") >= 0.5 && number("/wind/wtpr_chance") < 0.2 && number("/wind/p_value") == 0.001,
        "{said}"
    );
    assert!(
        said.contains(&format!("WTPR {:.2} (chance {:.2})", number("/wind/wtpr"), number("/wind/wtpr_chance"))),
        "{said}"
    );

    assert!(number("/transport/cosine") >= 0.93 && said.contains("Transport: its cosine with the current"), "{said}");
    let transport = shell.read("ocean/transport.csv");
    assert!(transport.starts_with("variable,lat,lon,east,north,significant,") && transport.lines().count() == 103);

    let fit = "cadre --wind ocean/current.nc --known ocean/true_latents.csv ocean/ocean.nc --out";
    shell.refuses(&format!("{fit} ocean --overwrite"), "would be lost");
    let said = shell.succeeds(&format!("{fit} again"));
    assert_eq!(shell.read("again/edges.csv"), shell.read("ocean/edges.csv"));
    let fitted = json(&shell.read("again/summary.json"))["scores"].clone();
    assert!(fitted["wind"] == scores["wind"] && fitted["known"]["smcc"].as_f64().unwrap() >= 0.93, "{fitted}");
    assert_eq!((shell.read("again/transport.csv"), &fitted["transport"]), (transport, &scores["transport"]));
    let said_of_few = shell.succeeds(&format!("{fit} few --latents 1"));
    assert!(said_of_few.contains("There are 3 known series and only 1 hidden driver,"), "{said_of_few}");
    for text in [said, shell.read("again/report.html")] {
        assert!(text.contains("WTPR") && text.contains("SMCC"));
    }
    let again = json(&shell.succeeds("score again --truth ocean --wind ocean/current.nc"));
    assert_eq!((&again["wind"], &again["graph"]), (&scores["wind"], &scores["graph"]));

    shell.refuses("cadre again/latents.csv --out elsewhere --wind ocean/current.nc", "needs data that have places");
    shell.refuses("cadre ocean/ocean.nc --known again/latents.csv --out again --overwrite", "would be lost");
    shell.refuses("cadre --known a.csv b.csv c.csv --out elsewhere", "put the data before");
    assert!(!shell.0.path().join("elsewhere").exists());
}

#[test]
#[ignore = "needs real files in HINDCAUSE_SHARED"]
fn on_real_files_a_driver_of_the_real_pacific_is_el_nino() {
    let shared = std::env::var_os("HINDCAUSE_SHARED").unwrap();
    let shell = Shell::new();
    let words = "cadre @HadISST_sst_5x5.nc --var sst --lat -15:15 --lon 160:270 --anomalies --coarsen 2 --out pacific \
                 --wind @NCEP_wind10m_5x5.nc --known @indices/nina34.data";
    let said = shell.succeeds(&words.replace('@', &format!("{}/data/climate/", shared.display())));
    let scores = json(&shell.read("pacific/summary.json"))["scores"].clone();
    assert!(scores["known"]["best"][0]["r"].as_f64().unwrap().abs() >= 0.9, "{said}");
    let transport = shell.read("pacific/transport.csv");
    let westward = transport.lines().filter(|line| line.split(',').nth(3).unwrap().starts_with('-')).count();
    assert!(westward * 10 >= 47 * 8, "{westward}");
    assert!(scores["wind"]["wtpr_chance"].as_f64().unwrap() > 0.0, "{said}");
}
