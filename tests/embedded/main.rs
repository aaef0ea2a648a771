//! The `llama:` provider, on SmolLM2-135M-Instruct, or on the size of SmolLM2 in `TEST_MODEL_SIZE`.

mod answers;
mod batching;
mod choices;
mod download;
mod facts;
mod forks;
mod loading;
mod process;
mod prompts;
mod redo;
mod resuming;
mod support;
mod thinking;
mod tiny;
mod tools;
