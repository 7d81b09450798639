"""Reader studies: radiologists read labelled lesions blind, unaided and then aided."""
