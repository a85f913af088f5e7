//! Records as events of `tracing`.

use std::io::Write;
use std::sync::{Arc, Mutex};

use tracing_subscriber::fmt::format::FmtSpan;

use crate::harness::{Kernel, Rig, builder, isolated};

#[derive(Clone, Default)]
struct Text(Arc<Mutex<Vec<u8>>>);

impl Write for Text {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

/// What a subscriber with this filter prints, while it is set for this thread.
fn subscribed(filter: &str, body: impl FnOnce()) -> Vec<String> {
    let (text, format) = (
        Text::default(),
        tracing_subscriber::fmt().with_env_filter(filter),
    );
    let writer = text.clone();
    let format = format
        .without_time()
        .with_span_events(FmtSpan::CLOSE)
        .with_writer(move || writer.clone());
    tracing::subscriber::with_default(format.finish(), body);
    let text = String::from_utf8(text.0.lock().unwrap().clone()).unwrap();
    let device = if crate::harness::GPU { " device=0" } else { "" };
    Vec::from_iter(text.lines().map(|line| line.trim().replace(device, "")))
}

/// On a GPU it doesn't wait.
fn launch(rig: &Rig, kernel: &Kernel) {
    #[cfg(feature = "gpu")]
    let launched = rig.logger.launch_kernel(&rig.stream, kernel.name, || {
        rig.start(1, 1, kernel);
        Ok::<_, gprint::Error>(())
    });
    #[cfg(not(feature = "gpu"))]
    // SAFETY: the kernel has one thread.
    let launched = unsafe { rig.logger.emulate_named(kernel.name, 1, 1, &kernel.on_cpu) };
    launched.unwrap();
}

fn sync(rig: &Rig) {
    rig.run(1, 1, &kernel!(flow::masked(0))).unwrap();
}

#[test]
fn an_event_has_its_fields_and_the_span_of_its_launch() {
    isolated(|| {
        let mut lines = subscribed("info", || {
            let rig = Rig::new(builder().log());
            for tag in [4, 5] {
                tracing::info_span!("step", tag)
                    .in_scope(|| launch(&rig, &kernel!(lines::tagged(tag))));
            }
            sync(&rig);
            tracing::info!(target: "host", "synced");
        });
        assert_eq!(lines.pop().unwrap(), "INFO host: synced");
        let (closes, events): (Vec<_>, Vec<_>) =
            lines.iter().partition(|line| line.ends_with("close"));
        let event = |(launch, tag)| {
            format!(
                "INFO step{{tag={tag}}}: suite_kernels::lines: tag {tag} thread 0 kernel=\"tagged\" launch={launch} block=0 thread=0 tag={tag} index()=0"
            )
        };
        assert_eq!(events, [&event((0, 4)), &event((1, 5))]);
        assert_eq!(closes.len(), 2);
    });
}

#[test]
fn the_subscribers_filter_holds_for_targets_and_spans() {
    isolated(|| {
        let lines = subscribed("error,solver=debug,[loud]=info", || {
            let rig = Rig::new(builder());
            launch(&rig, &kernel!(lines::levels()));
            tracing::error_span!("loud").in_scope(|| launch(&rig, &kernel!(lines::levels())));
            sync(&rig);
        });
        let events = lines.iter().filter(|line| !line.ends_with("close"));
        let levels = Vec::from_iter(events.map(|line| line.split(' ').next().unwrap()));
        assert_eq!(levels, ["ERROR", "DEBUG", "ERROR", "WARN", "INFO", "DEBUG"]);
    });
}

#[test]
fn a_call_that_the_subscriber_hides_evaluates_no_argument() {
    isolated(|| {
        for (filter, expected) in [("warn,other=trace", 0), ("suite_kernels=trace", 1)] {
            let count = crate::harness::pinned_mut(&[0u32; 8]).as_mut_ptr();
            subscribed(filter, || {
                Rig::new(builder())
                    .run(1, 1, &kernel!(lines::side_effects(count)))
                    .unwrap()
            });
            // SAFETY: the kernel has ended.
            assert_eq!(unsafe { count.read() }, expected, "{filter}");
        }
    });
}
