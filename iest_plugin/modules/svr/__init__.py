"""The support vector regressor of IITP."""
