//! The jobs that `init` writes, under emulators of their services.

#[cfg(target_os = "linux")]
mod live;
