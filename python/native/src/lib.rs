//! `gprint._native`: the parts of the Python package that need no logger. The logger is libgprint's, which
//! C++ extensions share.

mod arrow;
mod dumps;
mod route;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::dumps::Dumps;

    #[pyo3::pyfunction]
    fn route(ptx: &str) -> Option<String> {
        crate::route::route(ptx)
    }
}
