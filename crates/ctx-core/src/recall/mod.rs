//! What the prompt hook brings up unasked.
