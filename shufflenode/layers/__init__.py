"""The regularisers, and putting them into any model."""
