use crate::support::{assert_close, read};
use approx::assert_abs_diff_eq;
use hindcause::backend::{Backend, Cpu, Device, Reference};
use hindcause::base::Progress;
use hindcause::base::random::Rng;
use hindcause::cadre::paper::{PaperSettings, benchmark_program};
use hindcause::graph::{Graph, Program};
use hindcause::nn::{Adam, Noise, Schedule, Weights};
use hindcause::{Error, train};

fn paper_step(observed: usize, width: usize, batch: usize) -> Program {
    benchmark_program(observed, 3, &PaperSettings { prior_width: width, batch, ..Default::default() }, 0).unwrap()
}

fn state(cpu: &Cpu) -> Vec<Vec<u32>> {
    cpu.variables()
        .iter()
        .map(|variable| cpu.read(&variable.name).unwrap().iter().map(|value| value.to_bits()).collect())
        .collect()
}

#[test]
fn adam_follows_its_definition_with_clipping_and_a_schedule() {
    let graph = Graph::new();
    let x = graph.variable_from("x", [1, 1, 2], vec![3.0, -4.0]);
    let schedule = Schedule { warm_up: 4, decay: (10, 20) };
    Adam { rate: 0.5, schedule, max_norm: 4.0, ..Adam::default() }.minimise(x.square() * 0.5, &[x]);

    let (mut expected, mut mean, mut square) = ([3.0f64, -4.0], [0.0; 2], [0.0; 2]);
    for step in 1..=18 {
        let scale = (4.0 / expected[0].hypot(expected[1])).min(1.0);
        let rate = 0.5 * (f64::from(step) / 4.0).min(1.0) * (f64::from(21 - step) / 10.0).min(1.0);
        for i in 0..2 {
            mean[i] = 0.9 * mean[i] + 0.1 * scale * expected[i];
            square[i] = 0.999 * square[i] + 0.001 * (scale * expected[i]).powi(2);
            expected[i] -=
                rate * mean[i] / (1.0 - 0.9f64.powi(step)) / ((square[i] / (1.0 - 0.999f64.powi(step))).sqrt() + 1e-8);
        }
    }
    let (mut reference, mut cpu) = (Reference::new(&graph.finish().unwrap()), Cpu::new(&graph.finish().unwrap()));
    reference.run(18).unwrap();
    cpu.run(18).unwrap();
    assert_close(&read(&reference, "x"), &expected, 1e-11, "f64");
    assert_close(&read(&cpu, "x"), &expected, 1e-4, "f32");
}

#[test]
fn a_singular_matrix_skips_the_update_and_is_reported() {
    let graph = Graph::new();
    let a = graph.variable_from("a", [1, 3, 3], (1..10).map(f64::from).collect());
    Adam::default().minimise(a.inverse().sum(), &[a]);
    let program = graph.finish().unwrap();
    let (mut reference, mut cpu) = (Reference::new(&program), Cpu::new(&program));
    reference.run(3).unwrap();
    cpu.run(3).unwrap();
    assert_eq!((read(&cpu, Adam::SKIPPED), read(&reference, Adam::SKIPPED)), (vec![3.0], vec![3.0]));
    assert_eq!(read(&cpu, "a"), program.variables()[0].initial);
    assert_eq!(read(&cpu, "adam.mean.a"), [0.0; 9]);
    assert!(matches!(
        train::train(&program, 100, &mut Weights::new(), Device::Cpu, Progress::SILENT),
        Err(Error::Numerical(_))
    ));
}

#[test]
fn noise_is_standard_normal_and_fresh_at_each_step() {
    let graph = Graph::new();
    let step = Adam::step(&graph);
    graph.output("noise", Noise::new(step, Rng::new(5)).normal([1, 1, 200_000]));
    graph.assign(step, step + 1.0);
    let mut cpu = Cpu::new(&graph.finish().unwrap());
    let [first, second] = [(); 2].map(|()| {
        cpu.run(1).unwrap();
        read(&cpu, "noise")
    });
    let mean = |f: &dyn Fn(f64, f64) -> f64| first.iter().zip(&second).map(|(&a, &b)| f(a, b)).sum::<f64>() / 200_000.0;
    assert_abs_diff_eq!(mean(&|a, _| a), 0.0, epsilon = 0.01);
    assert_abs_diff_eq!(mean(&|a, _| a * a), 1.0, epsilon = 0.015);
    assert_abs_diff_eq!(mean(&|a, _| a.powi(4)), 3.0, epsilon = 0.1);
    assert_abs_diff_eq!(mean(&|a, b| a * b), 0.0, epsilon = 0.01);
}

#[test]
fn any_number_of_threads_gives_the_same_bits() {
    for program in [paper_step(6, 32, 256), paper_step(29, 17, 101)] {
        let [one, two, five] = [1, 2, 5].map(|threads| {
            rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
                let mut cpu = Cpu::new(&program);
                cpu.run(30).unwrap();
                state(&cpu)
            })
        });
        assert!(one == two && one == five);
    }
}

#[test]
fn saving_the_variables_and_resuming_gives_the_same_bits() {
    let program = paper_step(7, 16, 50);
    let (mut unbroken, mut resumed) = (Cpu::new(&program), Cpu::new(&program));
    unbroken.run(12).unwrap();
    for variable in program.variables() {
        resumed.write(&variable.name, &unbroken.read(&variable.name).unwrap()).unwrap();
    }
    let saved = state(&unbroken);
    unbroken.run(13).unwrap();
    resumed.run(13).unwrap();
    assert!(state(&unbroken) == state(&resumed) && state(&resumed) != saved);
}
