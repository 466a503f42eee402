"""One short recipe for each method, and the locator that runs them."""
