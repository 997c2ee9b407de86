//! Inputs past their limits, machines in a bad way, and the store's growth.

mod bytecode;
mod limits;
mod machines;
mod plans;
mod site;
mod store;
mod stored;

use site::Site;
