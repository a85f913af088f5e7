//! `diff` on [made-up programs](crate::programs): different runs never give 0, and one program that is run
//! twice, or reformatted, never gives 1.

use fastrand::Rng;

use crate::Desk;
use crate::programs::{CALLS, KERNELS, Launch, Layout, Program, Step, THREADS};

const SEEDS: u64 = 400;

fn step(random: &mut Rng) -> Step {
    (
        random.usize(..CALLS),
        random.u32(1..1 << THREADS),
        random.u32(..3),
    )
}

fn program(random: &mut Rng) -> Program {
    let (gpus, count) = (random.u32(1..3), random.usize(2..7));
    let launches = (0..count).map(|_| Launch {
        gpu: random.u32(..gpus),
        kernel: random.usize(..KERNELS.len()),
        // Half of the launches are silent.
        steps: Vec::from_iter((0..random.usize(..6).saturating_sub(2)).map(|_| step(random))),
    });
    Program {
        launches: launches.collect(),
        is_cpp: random.bool(),
        names_launches: random.bool(),
        gpus,
        failure: (random.u8(..4) == 0).then(|| (random.usize(..count), random.u32(..THREADS), 0)),
    }
}

/// Makes one small change, which may make no difference.
fn edit(program: &mut Program, random: &mut Rng) {
    let launches = &mut program.launches;
    let [from, to] = [(); 2].map(|()| random.usize(..launches.len()));
    let moved = launches[from].steps.pop();
    match (random.u8(..7), moved) {
        (0 | 1, Some(moved)) => launches[to].steps.push(moved),
        (2, Some((call, threads, value))) => launches[from].steps.push((call, threads, value + 1)),
        // Calls 0 and 1 are alike, and so are 3 and 4, and 5 and 6.
        (3, Some((call, threads, value))) => {
            launches[from]
                .steps
                .push(([1, 0, 2, 4, 3, 6, 5][call], threads, value));
        }
        (4, moved) => {
            launches[from].steps.extend(moved);
            let steps = std::mem::take(&mut launches[from].steps);
            launches[from].steps = std::mem::replace(&mut launches[to].steps, steps);
        }
        (5, moved) => {
            launches[from].steps.extend(moved);
            program.failure = Some((to, random.u32(..THREADS), random.u32(..2)));
        }
        (_, Some(_)) => {}
        (_, None) => launches[from].steps.push(step(random)),
    }
}

/// The exit status of `diff`, and its report.
fn diff(programs: [&Program; 2], layout: Layout, chance: &mut Rng) -> (i32, String) {
    let desk = Desk::new();
    programs[0].write(&desk.path("a"), Layout::Original, chance);
    programs[1].write(&desk.path("b"), layout, chance);
    let ran = desk.run("diff a b");
    (ran.code, ran.stdout + &ran.stderr)
}

fn layout(random: &mut Rng) -> Layout {
    [Layout::Original, Layout::Reformatted][random.usize(..2)]
}

#[test]
fn different_runs_are_never_the_same() {
    let (mut wrong, mut differing) = (Vec::new(), 0);
    for seed in 0..SEEDS {
        let random = &mut Rng::with_seed(seed);
        let a = program(random);
        let mut b = a.clone();
        edit(&mut b, random);
        let ([whole_a, failing_a], [whole_b, failing_b]) = (a.runs(), b.runs());
        let allowed = match (whole_a == whole_b, failing_a == failing_b) {
            (true, true) => continue,
            (false, _) if a.failure.is_none() || b.failure.is_none() => 1..=1,
            // Which thread fails first, and how far the rest get, may be chance.
            _ => 1..=2,
        };
        differing += 1;
        let (code, report) = diff([&a, &b], layout(random), random);
        if !allowed.contains(&code) {
            wrong.push(format!("seed {seed} gives {code}: {report}{a:?}\n{b:?}"));
        }
    }
    assert!(
        wrong.is_empty(),
        "{} are wrong, first {}",
        wrong.len(),
        wrong[0]
    );
    assert!(differing > SEEDS / 2, "only {differing} pairs differ");
}

#[test]
fn one_program_is_never_different_from_itself() {
    let mut wrong = Vec::new();
    for seed in 0..SEEDS {
        let random = &mut Rng::with_seed(seed);
        let a = program(random);
        let (code, report) = diff([&a, &a], layout(random), random);
        if code == 1 || code == 2 && a.failure.is_none() {
            wrong.push(format!("seed {seed} gives {code}: {report}{a:?}"));
        }
    }
    assert!(
        wrong.is_empty(),
        "{} are wrong, first {}",
        wrong.len(),
        wrong[0]
    );
}

fn two_gpus(values: [u32; 2]) -> Program {
    let launch = |gpu: u32| Launch {
        gpu,
        kernel: 0,
        steps: vec![(0, 1, values[gpu as usize])],
    };
    Program {
        is_cpp: true,
        names_launches: true,
        gpus: 2,
        launches: vec![launch(0), launch(1)],
        failure: None,
    }
}

#[test]
fn every_command_knows_the_gpu() {
    let (desk, chance) = (Desk::new(), &mut Rng::with_seed(0));
    two_gpus([5, 7]).write(&desk.path("run"), Layout::Original, chance);
    let shown = desk.stdout("show run --prefix --where device==1");
    assert_eq!(shown, "step.cu:10 gpu 1 advect#0 block 0 thread 0: a7b\n");
    let stats = desk.stdout("stats run");
    assert!(stats.contains("max: x, gpu 1 advect#0 block 0"), "{stats}");
    let (code, report) = diff(
        [&two_gpus([5, 7]), &two_gpus([7, 5])],
        Layout::Original,
        chance,
    );
    assert!(code == 1 && report.contains("in 2 records"), "{report}");
}

#[test]
fn after_a_failed_assert_it_blames_no_thread_that_never_ran() {
    let mut good = two_gpus([0; 2]);
    good.launches[1].steps = vec![(0, 0b111, 1), (1, 0b111, 2), (2, 0b011, 3), (2, 0b100, 3)];
    let mut bad = good.clone();
    (bad.launches[1].steps[3].2, bad.failure) = (4, Some((1, 2, 0)));
    for seed in 0..8 {
        let (code, report) = diff([&good, &bad], Layout::Original, &mut Rng::with_seed(seed));
        let blame = "The runs part in gpu 1 advect#0 block 0 thread 2:\n  x: 3 against 4\n";
        assert!(code == 1 && report.starts_with(blame), "{report}");
    }
}
