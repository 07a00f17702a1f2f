"""Questions and expressions made from boxes and pixels. No person labels them: they are model-labelled."""
