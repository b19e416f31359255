string id
ArmState arm
View[] views
