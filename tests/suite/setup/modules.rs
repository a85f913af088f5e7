//! Loading and attaching modules, rightly and wrongly.

use cust::module::Module;
use gprint::sink::Capture;
use gprint::{Error, Logger, Order};

use crate::harness::gpu::{PTX, new_stream, start};
use crate::harness::*;

const SILENT: &str =
    ".version 7.0\n.target sm_75\n.address_size 64\n.visible .entry silent()\n{\nret;\n}\n";

fn capturing() -> (Logger, Capture) {
    let out = Capture::new();
    (
        builder()
            .order(Order::Thread)
            .sink(out.clone())
            .build()
            .unwrap(),
        out,
    )
}

#[test]
fn a_module_is_silent_until_it_is_attached() {
    shared(|| {
        let ((logger, out), stream) = (capturing(), new_stream());
        let module = Module::from_ptx(PTX, &[]).unwrap();
        start(&module, &stream, 2, 40, &kernel!(lines::tagged(1)));
        logger.sync(&stream).unwrap();
        logger.attach(&module, PTX).unwrap();
        start(&module, &stream, 2, 40, &kernel!(lines::tagged(2)));
        logger.sync(&stream).unwrap();
        assert_text(&out.text(), &tagged_text(2, 80));
    });
}

#[test]
fn a_module_with_no_log_calls_just_works() {
    shared(|| {
        let ((logger, out), stream) = (capturing(), new_stream());
        let module = logger.load_ptx(SILENT, &[]).unwrap();
        // SAFETY: the kernel takes nothing and does nothing.
        unsafe { gprint::launch!(logger, module.silent<<<1, 1, 0, stream>>>()) }.unwrap();
        assert_eq!(out.text(), "");
        // SAFETY: there is no such kernel.
        let error =
            unsafe { gprint::launch!(logger, module.absent<<<1, 1, 0, stream>>>()) }.unwrap_err();
        assert!(
            matches!(error, Error::NoKernel { name: "absent", .. }),
            "{error}"
        );
    });
}

#[test]
fn a_bad_image_is_refused_with_the_cure() {
    shared(|| {
        let (logger, _) = capturing();
        assert_contains(
            logger.load_ptx("kernels.ptx", &[]).unwrap_err(),
            &["not a path"],
        );
        let module = Module::from_ptx(SILENT, &[]).unwrap();
        assert_contains(
            logger.attach(&module, "kernels.ptx").unwrap_err(),
            &["not a path"],
        );
        assert_contains(
            logger.attach(&module, PTX).unwrap_err(),
            &["the image that this module was loaded from"],
        );
        let error = logger
            .load_ptx(SILENT.replace("ret;", "nonsense;"), &[])
            .unwrap_err();
        assert_contains(error, &["CUDA_ERROR_INVALID_PTX", "nonsense"]);
    });
}

#[test]
fn a_module_that_is_attached_with_another_image_or_none_describes_itself() {
    shared(|| {
        for image in [SILENT, ""] {
            let ((logger, out), stream) = (capturing(), new_stream());
            let module = Module::from_ptx(PTX, &[]).unwrap();
            logger.attach(&module, image).unwrap();
            start(&module, &stream, 64, 256, &kernel!(lines::hi()));
            logger.sync(&stream).unwrap();
            assert_eq!((out.records().len(), out.losses().len()), (64 * 256, 0));
        }
    });
}

#[test]
fn ptx_newer_than_the_driver_says_so() {
    shared(|| {
        let error = capturing()
            .0
            .load_ptx(SILENT.replace("7.0", "99.0"), &[])
            .unwrap_err();
        assert_contains(
            error,
            &["CUDA_ERROR_UNSUPPORTED_PTX_VERSION", "update the driver"],
        );
    });
}

#[test]
fn no_context_and_no_gpu_say_so() {
    Children::with_variables(&[&[], &[("CUDA_VISIBLE_DEVICES", "-1")]]).run(|case| {
        let error = capturing().0.load_ptx(SILENT, &[]).unwrap_err();
        assert!(
            matches!((case, &error), (0, Error::NoContext) | (1, Error::NoGpu)),
            "{error}"
        );
    });
}

#[cfg(not(cubin))]
skipped!("needs ptxas when the suite is built": a_cubin_attaches);

#[cfg(cubin)]
#[test]
fn a_cubin_attaches() {
    const CUBIN: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/base.cubin"));
    shared(|| {
        let ((logger, out), stream) = (capturing(), new_stream());
        // The driver reads the image in place, so it must be aligned.
        let module = match Module::from_cubin(Vec::from(CUBIN), &[]) {
            Err(cust::error::CudaError::NoBinaryForGpu) => {
                let note = concat!(
                    "skipped: the cubin is for ",
                    env!("CUBIN_ARCH"),
                    "; set GPRINT_TEST_CUBIN_ARCH\n"
                );
                // Unlike `eprintln!`, this is not captured.
                return std::io::Write::write_all(&mut std::io::stderr(), note.as_bytes()).unwrap();
            }
            module => module.unwrap(),
        };
        logger.attach(&module, CUBIN).unwrap();
        let kernel = kernel!(flow::generic());
        start(&module, &stream, 2, 40, &kernel);
        logger.sync(&stream).unwrap();
        assert_text(
            &out.text(),
            &suite_kernels::reference::text(80, &kernel.on_cpu),
        );
    });
}
